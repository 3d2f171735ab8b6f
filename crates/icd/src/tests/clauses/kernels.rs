//! Kernels, their arguments and their launches.

use super::*;

const SOURCE: &str = "kernel void k(global int *x, int n) { if (x) x[get_global_id(0)] += n; }
    kernel void objects(read_only image2d_t image, sampler_t sampler, local int *tile) {}";

fn kernel_named(fixture: &Fixture, name: &CStr) -> Raw<Kernel> {
    let program = fixture.source(SOURCE);
    gives!(Ok => clBuildProgram(program, 0, none(), Text(c"-cl-kernel-arg-info".as_ptr()), None, NO_DATA););
    create!(clCreateKernel(program, Text(name.as_ptr()))).unwrap()
}

#[test]
fn a_kernel_describes_itself() {
    let (fixture, mut count) = (Fixture::new(), 0);
    let (device, kernel, mut size) = (fixture.device, kernel_named(&fixture, c"k"), 0usize);
    let program = Raw::at(ask!(usize: clGetKernelInfo(kernel, CL_KERNEL_PROGRAM)));
    let (name, answer) = (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, Out((&raw mut size).cast()));
    gives! {
        Ok => clRetainProgram(program);
        Ok => clReleaseProgram(program);
        Ok => clRetainKernel(kernel);
        InvalidOperation => clSetProgramReleaseCallback(program, None, NO_DATA);
        InvalidValue => clCreateKernelsInProgram(program, 1, Out([kernel].as_mut_ptr()), nowhere());
        Ok => clCreateKernelsInProgram(program, 0, nowhere(), Out(&mut count));
        InvalidProgramExecutable => clCreateKernelsInProgram(fixture.source(SOURCE), 0, nowhere(), nowhere());
        InvalidArgIndex => try_query!(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_NAME));
        InvalidValue => try_query!(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_GLOBAL_WORK_SIZE));
        InvalidValue => clGetKernelSubGroupInfo(kernel, device, name, 0, none(), 8, answer, nowhere());
        Ok => clGetKernelSubGroupInfo(kernel, device, name, 8, In(&1), 8, answer, nowhere());
    }
    assert_eq!((count, size, ask!(usize: clGetKernelSubGroupInfoKHR(kernel, device, name, 8, In(&1)))), (2, 1, 1));
    assert_eq!(ask!(u32: clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT)), 2);
    assert_eq!(ask!(u64: clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_TYPE_QUALIFIER)), 0);
    assert_eq!(query!(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME)), b"n\0");
}

#[test]
fn arguments_must_suit_their_parameters() {
    let fixture = Fixture::new();
    let [k, objects] = [c"k", c"objects"].map(|name| kernel_named(&fixture, name));
    let (buffer, foreign) = (fixture.buffer(&[0]), Fixture::new().buffer(&[0]));
    gives! {
        InvalidArgIndex => clSetKernelArg(k, 2, 4, bytes_of(&0));
        InvalidArgSize => clSetKernelArg(k, 1, 8, bytes_of(&0u64));
        InvalidArgSize => clSetKernelArg(k, 0, 4, bytes_of(&buffer));
        InvalidContext => clSetKernelArg(k, 0, 8, bytes_of(&foreign));
        Ok => clSetKernelArg(k, 0, 0, none());
        InvalidMemObject => clSetKernelArg(objects, 0, 0, none());
        InvalidMemObject => clSetKernelArg(objects, 0, 8, bytes_of(&buffer));
        InvalidSampler => clSetKernelArg(objects, 1, 8, bytes_of(&buffer));
        InvalidArgValue => clSetKernelArg(objects, 2, 4, bytes_of(&0));
        Ok => clSetKernelArg(objects, 2, 0, none());
        InvalidArgValue => clSetKernelArgSVMPointer(k, 1, 8);
        InvalidArgIndex => clSetKernelArgMemPointerINTEL(k, 2, 0);
        Ok => clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, none());
        InvalidValue => clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 1, bytes_of(&1));
    }
}

#[test]
fn a_clone_keeps_the_arguments_that_it_was_made_with() {
    let (fixture, mut words, mut local) = (Fixture::new(), [0; 2], 0);
    let (queue, kernel) = (fixture.queue, kernel_named(&fixture, c"k"));
    gives! {
        InvalidKernelArgs => enqueue!(clEnqueueTask(queue, kernel));
        Ok => clSetKernelArgSVMPointer(kernel, 0, words.as_mut_ptr().expose_provenance());
        Ok => clSetKernelArg(kernel, 1, 4, bytes_of(&1));
    }
    let clone = create!(clCloneKernel(kernel)).unwrap();
    gives! {
        Ok => clSetKernelArg(kernel, 1, 4, bytes_of(&10));
        Ok => enqueue!(clEnqueueTask(queue, kernel));
        Ok => enqueue!(clEnqueueNDRangeKernel(queue, clone, 1, In(&1), In(&1), none()));
        InvalidWorkDimension => enqueue!(clEnqueueNDRangeKernel(queue, clone, 0, none(), In(&1), none()));
        InvalidGlobalOffset => enqueue!(clEnqueueNDRangeKernel(queue, clone, 1, In(&usize::MAX), In(&1), none()));
        InvalidContext => enqueue!(clEnqueueTask(Fixture::new().queue, clone));
        Ok => clGetKernelSuggestedLocalWorkSize(queue, clone, 1, none(), In(&96), Out(&mut local));
        InvalidGlobalWorkSize => clGetKernelSuggestedLocalWorkSize(queue, clone, 1, none(), none(), Out(&mut local));
        InvalidValue => clGetKernelSuggestedLocalWorkSize(queue, clone, 1, none(), In(&96), nowhere());
        Ok => clFinish(queue);
    }
    assert_eq!((words, 96 % local), ([10, 1], 0));
}

#[test]
fn a_native_kernel_gets_its_buffers_addresses() {
    extern "C" fn store(block: *mut u8) {
        let [address, value] = unsafe { *block.cast::<[usize; 2]>() };
        unsafe { *(address as *mut usize) = value };
    }
    let fixture = Fixture::new();
    let (queue, buffer, block) = (fixture.queue, fixture.buffer(&[0usize]), [0usize, 7]);
    let (bytes, place) = (bytes_of(&block), block.as_ptr().addr());
    gives! {
        InvalidValue => enqueue!(clEnqueueNativeKernel(queue, None, bytes, 16, 0, none(), none()));
        InvalidValue => enqueue!(clEnqueueNativeKernel(queue, Some(store), none(), 16, 0, none(), none()));
        InvalidMemObject => enqueue!(clEnqueueNativeKernel(queue, Some(store), bytes, 16, 1, In(&fixture.some_pipe()), In(&place)));
        Ok => enqueue!(clEnqueueNativeKernel(queue, Some(store), bytes, 16, 1, In(&buffer), In(&place)));
    }
    assert_eq!(fixture.read::<usize>(buffer, 1), [7]);
}
