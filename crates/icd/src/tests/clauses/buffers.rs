//! Buffers, their mappings, and pipes.

use super::*;

#[test]
fn a_buffers_flags_size_and_pointer_must_agree() {
    let (Fixture { context, .. }, mut host) = (Fixture::new(), [0u8; 256]);
    let (host, shared) = (host.as_mut_ptr(), unsafe { clSVMAlloc(context, 0, 16, 0) } as *mut u8);
    gives! {
        InvalidValue => create!(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, null_mut()));
        InvalidBufferSize => create!(clCreateBuffer(context, 0, 0, null_mut()));
        InvalidBufferSize => create!(clCreateBuffer(context, 0, usize::MAX, null_mut()));
        InvalidBufferSize => create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 17, shared));
        InvalidBufferSize => create!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 17, shared));
        InvalidHostPtr => create!(clCreateBuffer(context, 0, 8, host));
        InvalidHostPtr => create!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 8, null_mut()));
        InvalidProperty => create!(clCreateBufferWithProperties(context, list(&[1, 1, 0]), 0, 8, null_mut()));
    }
    let whole = create!(clCreateBufferWithProperties(context, list(&[0]), CL_MEM_USE_HOST_PTR, 256, host)).unwrap();
    let part = create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, In(&[128, 8]))).unwrap();
    let names = [CL_MEM_HOST_PTR, CL_MEM_OFFSET, CL_MEM_SIZE, CL_MEM_ASSOCIATED_MEMOBJECT];
    assert_eq!(names.map(|name| ask!(usize: clGetMemObjectInfo(part, name))), [host.addr() + 128, 128, 8, whole.0]);
    assert_eq!([whole, part].map(|mem| query!(clGetMemObjectInfo(mem, CL_MEM_PROPERTIES)).len()), [8, 0]);
}

#[test]
fn rectangles_follow_their_pitches() {
    let fixture = Fixture::new();
    let (queue, buffer, mut host) = (fixture.queue, fixture.buffer(&[0u8; 4096]), [1u8, 2, 3, 4]);
    let (zero, at, region) = (In(&[0; 3]), In(&[1, 1, 0]), In(&[2, 2, 1]));
    let copy = |[from_row, from_slice]: [usize; 2], [to_row, to_slice]: [usize; 2]| {
        let to = In(&[0, 0, 8]);
        enqueue!(clEnqueueCopyBufferRect(
            queue, buffer, buffer, zero, to, region, from_row, from_slice, to_row, to_slice
        ))
    };
    let bytes = host.as_mut_ptr();
    gives! {
        Ok => enqueue!(clEnqueueWriteBufferRect(queue, buffer, 1, at, zero, region, 4, 0, 0, 0, bytes));
        InvalidValue => enqueue!(clEnqueueWriteBufferRect(queue, buffer, 1, at, zero, region, 1, 0, 0, 0, bytes));
        InvalidValue => enqueue!(clEnqueueReadBufferRect(queue, buffer, 1, at, zero, region, 4, 9, 0, 0, bytes));
        InvalidValue => enqueue!(clEnqueueReadBufferRect(queue, buffer, 1, at, zero, zero, 4, 0, 0, 0, bytes));
        Ok => enqueue!(clEnqueueReadBufferRect(queue, buffer, 1, In(&[2, 1, 0]), zero, region, 4, 0, 0, 0, bytes));
        Ok => copy([8, 64], [8, 64]);
        InvalidValue => copy([8, 64], [16, 64]);
        InvalidValue => copy([8, 64], [8, 128]);
    }
    assert_eq!(host, [2, 0, 4, 0]);
}

#[test]
fn regions_that_are_mapped_for_writing_may_not_overlap() {
    let fixture = Fixture::new();
    let (queue, whole) = (fixture.queue, fixture.buffer(&[0u8; 256]));
    let part = create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, In(&[128, 128]))).unwrap();
    let map = |mem, flags, at, size| create!(clEnqueueMapBuffer(queue, mem, 1, flags, at, size, 0, none(), nowhere()));
    let first = map(whole, CL_MAP_WRITE, 100, 30).unwrap();
    gives! {
        InvalidValue => map(whole, CL_MAP_READ, 0, 0);
        InvalidValue => map(whole, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 1);
        InvalidOperation => map(whole, CL_MAP_WRITE, 0, 101);
        InvalidOperation => map(part, CL_MAP_WRITE_INVALIDATE_REGION, 1, 1);
        InvalidEventWaitList => create!(clEnqueueMapBuffer(queue, whole, 1, CL_MAP_WRITE, 0, 9, 1, none(), nowhere()));
        Ok => map(whole, CL_MAP_WRITE, 0, 100);
        Ok => map(part, CL_MAP_WRITE, 2, 1);
        Ok => map(whole, CL_MAP_READ, 200, 8);
        Ok => map(whole, CL_MAP_READ, 200, 8);
        InvalidValue => enqueue!(clEnqueueUnmapMemObject(queue, whole, first + 1));
        InvalidMemObject => enqueue!(clEnqueueUnmapMemObject(queue, fixture.some_pipe(), first));
        Ok => enqueue!(clEnqueueUnmapMemObject(queue, whole, first));
        Ok => clReleaseMemObject(part);
        Ok => map(whole, CL_MAP_WRITE, 100, 100);
    }
    assert_eq!(ask!(u32: clGetMemObjectInfo(whole, CL_MEM_MAP_COUNT)), 4);
}

#[test]
fn transfers_check_their_objects() {
    let (fixture, mut byte) = (Fixture::new(), 0);
    let (queue, buffer, foreign) = (fixture.queue, fixture.buffer(&[0u8; 8]), Fixture::new().buffer(&[0u8; 8]));
    let failed = fixture.user_event();
    gives! {
        InvalidContext => enqueue!(clEnqueueCopyBuffer(queue, buffer, foreign, 0, 0, 8));
        InvalidContext => enqueue!(clEnqueueWriteBuffer(queue, foreign, 1, 0, 1, &mut byte));
        InvalidValue => enqueue!(clEnqueueWriteBuffer(queue, buffer, 1, 8, 1, &mut byte));
        InvalidValue => enqueue!(clEnqueueWriteBuffer(queue, buffer, 1, 0, 1, null_mut()));
        InvalidValue => enqueue!(clEnqueueReadBuffer(queue, buffer, 1, 8, 1, &mut byte));
        InvalidValue => create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, In(&[0, 9])));
        InvalidBufferSize => create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, In(&[0, 0])));
        InvalidValue => clSetMemObjectDestructorCallback(buffer, None, NO_DATA);
        InvalidValue => try_query!(clGetMemObjectInfo(buffer, 0));
        MemCopyOverlap => enqueue!(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 3, 4));
        InvalidMemObject => enqueue!(clEnqueueCopyBuffer(queue, fixture.some_pipe(), buffer, 0, 0, 4));
        InvalidValue => enqueue!(clEnqueueFillBuffer(queue, buffer, bytes_of(&0), 4, 2, 4));
        Ok => enqueue!(clEnqueueMigrateMemObjects(queue, 1, In(&buffer), CL_MIGRATE_MEM_OBJECT_HOST));
        InvalidValue => enqueue!(clEnqueueMigrateMemObjects(queue, 1, In(&buffer), 4));
        InvalidValue => enqueue!(clEnqueueMigrateMemObjects(queue, 0, none(), 0));
        InvalidContext => enqueue!(clEnqueueMigrateMemObjects(queue, 1, In(&foreign), 0));
        Ok => clSetUserEventStatus(failed, -1);
        ExecStatusErrorForEventsInWaitList => clEnqueueReadBuffer(queue, buffer, 1, 0, 1, &mut byte, 1, In(&failed), nowhere());
    }
}

#[test]
fn a_pipe_knows_its_size() {
    let fixture = Fixture::new();
    gives! {
        InvalidPipeSize => create!(clCreatePipe(fixture.context, 0, 0, 8, none()));
        InvalidPipeSize => create!(clCreatePipe(fixture.context, 0, 4, 0, none()));
        InvalidValue => create!(clCreatePipe(fixture.context, CL_MEM_READ_ONLY, 4, 8, none()));
        InvalidMemObject => try_query!(clGetPipeInfo(fixture.buffer(&[0u8]), CL_PIPE_PACKET_SIZE));
    }
    let pipe = fixture.some_pipe();
    assert_eq!([CL_PIPE_PACKET_SIZE, CL_PIPE_MAX_PACKETS].map(|name| ask!(u32: clGetPipeInfo(pipe, name))), [4, 8]);
}
