//! The exported functions, and the loader's dispatch table.

#![allow(non_snake_case, clippy::too_many_arguments)]

use lanecl_runtime::{Result, bail};

use crate::api::*;
use crate::consts::CL_ICD2_TAG_KHR;
use crate::handle::{DispatchTable, Loader, Raw, Vacancy};
use crate::info::Reply;
use crate::pointer::{In, Notify, Out, Text, UserData};
use crate::report::guard;
use crate::reserve::check_memory;

#[macro_use]
mod stub;
mod extensions;

#[cfg(test)]
pub use extensions::*;

/// Puts the loader's name among the dynamic strings, where the command can make it a copy's SONAME.
#[cfg(target_os = "linux")]
#[unsafe(export_name = "libOpenCL.so.1")]
static LOADER_NAME: u8 = 0;

fn absent() -> Result<()> {
    bail!(InvalidOperation, "the device does not have the extension that this function belongs to")
}

macro_rules! entry_points {
    ($($kind:ident $name:ident($($arguments:tt)*) $(-> $result:ty)? $(=> $body:path)?;)*) => {
        $(stub!($kind $name($($arguments)*) $(-> $result)? $(=> $body)?);)*

        /// The layout of `cl_icd_dispatch`.
        #[repr(C)]
        pub struct Dispatch {
            $($name: *const (),)*
        }

        /// The tags tell a loader of `cl_khr_icd` 2.0 to ask for functions by name. No loader calls those two entries.
        pub static DISPATCH: Dispatch = Dispatch {
            clGetPlatformIDs: std::ptr::without_provenance(CL_ICD2_TAG_KHR),
            clUnloadCompiler: std::ptr::without_provenance(CL_ICD2_TAG_KHR),
            ..Dispatch { $($name: $name as *const (),)* }
        };

        fn core_function(name: &[u8]) -> *const () {
            find(concat!($(stringify!($name), " ",)*), &[$($name as *const (),)*], name)
        }
    };
}

/// `names` has a word for each function.
fn find(names: &str, functions: &[*const ()], name: &[u8]) -> *const () {
    names.split_whitespace().position(|own| own.as_bytes() == name).map_or(std::ptr::null(), |index| functions[index])
}

// SAFETY: the table holds pointers to functions, and never changes.
unsafe impl Sync for Dispatch {}

impl DispatchTable for Loader {
    fn address() -> usize {
        std::ptr::from_ref(&DISPATCH).expose_provenance()
    }
}

type Waits = In<Raw<Event>>;
type EventOut = Out<Raw<Event>>;
type Devices = In<Raw<Device>>;
type Triple = In<[usize; 3]>;
type Host = *mut u8;

entry_points! {
    status clGetPlatformIDs(capacity: u32, platforms: Out<Raw<Platform>>, count: Out<u32>) => platform::list;
    query clGetPlatformInfo(platform: Raw<Platform>, name: u32) => platform::info;
    status clGetDeviceIDs(platform: Raw<Platform>, kind: u64, capacity: u32, devices: Out<Raw<Device>>,
        count: Out<u32>) => device::list;
    query clGetDeviceInfo(device: Raw<Device>, name: u32) => device_info::info;
    create clCreateContext(properties: In<isize>, count: u32, devices: Devices, notify: context::Listener,
        data: UserData) -> Context => context::create;
    create clCreateContextFromType(properties: In<isize>, kind: u64, notify: context::Listener, data: UserData)
        -> Context => context::create_from_type;
    status clRetainContext(context: Raw<Context>) => Raw::retain;
    status clReleaseContext(context: Raw<Context>) => Raw::release;
    query clGetContextInfo(context: Raw<Context>, name: u32) => context::info;
    create clCreateCommandQueue(context: Raw<Context>, device: Raw<Device>, bits: u64) -> Queue => queue::create;
    status clRetainCommandQueue(queue: Raw<Queue>) => Raw::retain;
    status clReleaseCommandQueue(queue: Raw<Queue>) => queue::release;
    query clGetCommandQueueInfo(queue: Raw<Queue>, name: u32) => queue::info;
    status clSetCommandQueueProperty(queue: Raw<Queue>, bits: u64, enable: u32, old: Out<u64>) => queue::set_property;
    create clCreateBuffer(context: Raw<Context>, flags: u64, size: usize, host: Host) -> Mem => buffer::create;
    create clCreateImage2D(context: Raw<Context>, flags: u64, format: In<[u32; 2]>, width: usize, height: usize,
        row_pitch: usize, host: Host) -> Mem => image::create_2d;
    create clCreateImage3D(context: Raw<Context>, flags: u64, format: In<[u32; 2]>, width: usize, height: usize,
        depth: usize, row_pitch: usize, slice_pitch: usize, host: Host) -> Mem => image::create_3d;
    status clRetainMemObject(mem: Raw<Mem>) => Raw::retain;
    status clReleaseMemObject(mem: Raw<Mem>) => Raw::release;
    status clGetSupportedImageFormats(context: Raw<Context>, flags: u64, kind: u32, capacity: u32,
        formats: Out<[u32; 2]>, count: Out<u32>) => image::formats;
    query clGetMemObjectInfo(mem: Raw<Mem>, name: u32) => mem::info;
    query clGetImageInfo(image: Raw<Mem>, name: u32) => image::info;
    create clCreateSampler(context: Raw<Context>, normalized: u32, addressing: u32, filter: u32) -> Sampler
        => sampler::create;
    status clRetainSampler(sampler: Raw<Sampler>) => Raw::retain;
    status clReleaseSampler(sampler: Raw<Sampler>) => Raw::release;
    query clGetSamplerInfo(sampler: Raw<Sampler>, name: u32) => sampler::info;
    create clCreateProgramWithSource(context: Raw<Context>, count: u32, strings: In<Text>, lengths: In<usize>)
        -> Program => program::with_source;
    create clCreateProgramWithBinary(context: Raw<Context>, count: u32, devices: Devices, lengths: In<usize>,
        binaries: In<In<u8>>, statuses: Out<i32>) -> Program => program::with_binary;
    status clRetainProgram(program: Raw<Program>) => Raw::retain;
    status clReleaseProgram(program: Raw<Program>) => Raw::release;
    status clBuildProgram(program: Raw<Program>, count: u32, devices: Devices, options: Text, notify: Notify<Program>,
        data: UserData) => program::build;
    custom clUnloadCompiler();
    status clGetProgramInfo(program: Raw<Program>, name: u32, capacity: usize, value: Out<u8>, size: Out<usize>)
        => program::info;
    query clGetProgramBuildInfo(program: Raw<Program>, device: Raw<Device>, name: u32) => program::build_info;
    create clCreateKernel(program: Raw<Program>, name: Text) -> Kernel => kernel::create;
    status clCreateKernelsInProgram(program: Raw<Program>, capacity: u32, kernels: Out<Raw<Kernel>>, count: Out<u32>)
        => kernel::create_all;
    status clRetainKernel(kernel: Raw<Kernel>) => Raw::retain;
    status clReleaseKernel(kernel: Raw<Kernel>) => Raw::release;
    status clSetKernelArg(kernel: Raw<Kernel>, index: u32, size: usize, value: In<u8>) => kernel::set_arg;
    query clGetKernelInfo(kernel: Raw<Kernel>, name: u32) => kernel_info::info;
    query clGetKernelWorkGroupInfo(kernel: Raw<Kernel>, device: Raw<Device>, name: u32) => kernel_info::work_group;
    status clWaitForEvents(count: u32, events: Waits) => event::wait;
    query clGetEventInfo(event: Raw<Event>, name: u32) => event::info;
    status clRetainEvent(event: Raw<Event>) => Raw::retain;
    status clReleaseEvent(event: Raw<Event>) => event::release;
    query clGetEventProfilingInfo(event: Raw<Event>, name: u32) => event::profiling_info;
    status clFlush(queue: Raw<Queue>) => queue::flush;
    status clFinish(queue: Raw<Queue>) => queue::finish;
    enqueue clEnqueueReadBuffer(buffer: Raw<Mem>, blocking: u32, offset: usize, size: usize, host: Host)
        => buffer::read;
    enqueue clEnqueueWriteBuffer(buffer: Raw<Mem>, blocking: u32, offset: usize, size: usize, host: Host)
        => buffer::write;
    enqueue clEnqueueCopyBuffer(source: Raw<Mem>, target: Raw<Mem>, from: usize, to: usize, size: usize)
        => buffer::copy;
    enqueue clEnqueueReadImage(image: Raw<Mem>, blocking: u32, origin: Triple, region: Triple, row_pitch: usize,
        slice_pitch: usize, host: Host) => image::read;
    enqueue clEnqueueWriteImage(image: Raw<Mem>, blocking: u32, origin: Triple, region: Triple, row_pitch: usize,
        slice_pitch: usize, host: Host) => image::write;
    enqueue clEnqueueCopyImage(source: Raw<Mem>, target: Raw<Mem>, from: Triple, to: Triple, region: Triple)
        => image::copy;
    enqueue clEnqueueCopyImageToBuffer(image: Raw<Mem>, buffer: Raw<Mem>, origin: Triple, region: Triple,
        offset: usize) => image::copy_to_buffer;
    enqueue clEnqueueCopyBufferToImage(buffer: Raw<Mem>, image: Raw<Mem>, offset: usize, origin: Triple,
        region: Triple) => image::copy_from_buffer;
    custom clEnqueueMapBuffer();
    custom clEnqueueMapImage();
    status clEnqueueUnmapMemObject(queue: Raw<Queue>, mem: Raw<Mem>, address: usize, count: u32, waits: Waits,
        event: EventOut) => mem::unmap;
    enqueue clEnqueueNDRangeKernel(kernel: Raw<Kernel>, dimensions: u32, offset: In<usize>, global: In<usize>,
        local: In<usize>) => launch::nd_range;
    enqueue clEnqueueTask(kernel: Raw<Kernel>) => launch::task;
    enqueue clEnqueueNativeKernel(function: launch::Native, block: In<u8>, size: usize, mem_count: u32,
        mems: In<Raw<Mem>>, places: In<usize>) => launch::native;
    status clEnqueueMarker(queue: Raw<Queue>, event: EventOut) => queue::old_marker;
    status clEnqueueWaitForEvents(queue: Raw<Queue>, count: u32, events: Waits) => queue::old_wait;
    status clEnqueueBarrier(queue: Raw<Queue>) => queue::old_barrier;
    value clGetExtensionFunctionAddress(name: Text) -> usize => extension_function;
    absent_create clCreateFromGLBuffer(context: Raw<Context>, flags: u64, buffer: u32);
    absent_create clCreateFromGLTexture2D(context: Raw<Context>, flags: u64, target: u32, level: i32, texture: u32);
    absent_create clCreateFromGLTexture3D(context: Raw<Context>, flags: u64, target: u32, level: i32, texture: u32);
    absent_create clCreateFromGLRenderbuffer(context: Raw<Context>, flags: u64, buffer: u32);
    absent clGetGLObjectInfo();
    absent clGetGLTextureInfo();
    absent clEnqueueAcquireGLObjects();
    absent clEnqueueReleaseGLObjects();
    absent clGetGLContextInfoKHR();
    absent clGetDeviceIDsFromD3D10KHR();
    absent_create clCreateFromD3D10BufferKHR(context: Raw<Context>, flags: u64, resource: usize);
    absent_create clCreateFromD3D10Texture2DKHR(context: Raw<Context>, flags: u64, resource: usize, part: u32);
    absent_create clCreateFromD3D10Texture3DKHR(context: Raw<Context>, flags: u64, resource: usize, part: u32);
    absent clEnqueueAcquireD3D10ObjectsKHR();
    absent clEnqueueReleaseD3D10ObjectsKHR();
    status clSetEventCallback(event: Raw<Event>, status: i32, notify: event::Listener, data: UserData)
        => event::set_callback;
    create clCreateSubBuffer(buffer: Raw<Mem>, flags: u64, kind: u32, region: In<[usize; 2]>) -> Mem
        => buffer::create_sub_buffer;
    status clSetMemObjectDestructorCallback(mem: Raw<Mem>, notify: Notify<Mem>, data: UserData) => mem::on_destroy;
    create clCreateUserEvent(context: Raw<Context>) -> Event => event::create_user;
    status clSetUserEventStatus(event: Raw<Event>, status: i32) => event::set_user_status;
    enqueue clEnqueueReadBufferRect(buffer: Raw<Mem>, blocking: u32, origin: Triple, host_origin: Triple,
        region: Triple, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Host) => buffer::read_rect;
    enqueue clEnqueueWriteBufferRect(buffer: Raw<Mem>, blocking: u32, origin: Triple, host_origin: Triple,
        region: Triple, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Host) => buffer::write_rect;
    enqueue clEnqueueCopyBufferRect(source: Raw<Mem>, target: Raw<Mem>, from: Triple, to: Triple, region: Triple,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize) => buffer::copy_rect;
    absent clCreateSubDevicesEXT();
    absent clRetainDeviceEXT();
    absent clReleaseDeviceEXT();
    absent_create clCreateEventFromGLsyncKHR(context: Raw<Context>, sync: usize);
    status clCreateSubDevices(device: Raw<Device>, properties: In<isize>, capacity: u32, devices: Out<Raw<Device>>,
        count: Out<u32>) => device::partition;
    status clRetainDevice(device: Raw<Device>) => device::retain;
    status clReleaseDevice(device: Raw<Device>) => device::release;
    create clCreateImage(context: Raw<Context>, flags: u64, format: In<[u32; 2]>, description: In<image::Description>,
        host: Host) -> Mem => image::create;
    create clCreateProgramWithBuiltInKernels(context: Raw<Context>, count: u32, devices: Devices, names: Text)
        -> Program => program::with_built_in_kernels;
    status clCompileProgram(program: Raw<Program>, count: u32, devices: Devices, options: Text, header_count: u32,
        headers: In<Raw<Program>>, names: In<Text>, notify: Notify<Program>, data: UserData) => program::compile;
    custom clLinkProgram();
    status clUnloadPlatformCompiler(platform: Raw<Platform>) => platform::unload_compiler;
    query clGetKernelArgInfo(kernel: Raw<Kernel>, index: u32, name: u32) => kernel_info::argument;
    enqueue clEnqueueFillBuffer(buffer: Raw<Mem>, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize)
        => buffer::fill;
    enqueue clEnqueueFillImage(image: Raw<Mem>, color: In<u32>, origin: Triple, region: Triple) => image::fill;
    enqueue clEnqueueMigrateMemObjects(mem_count: u32, mems: In<Raw<Mem>>, flags: u64) => mem::migrate;
    enqueue clEnqueueMarkerWithWaitList() => queue::marker;
    enqueue clEnqueueBarrierWithWaitList() => queue::barrier;
    value clGetExtensionFunctionAddressForPlatform(platform: Raw<Platform>, name: Text) -> usize => platform_function;
    absent_create clCreateFromGLTexture(context: Raw<Context>, flags: u64, target: u32, level: i32, texture: u32);
    absent clGetDeviceIDsFromD3D11KHR();
    absent_create clCreateFromD3D11BufferKHR(context: Raw<Context>, flags: u64, resource: usize);
    absent_create clCreateFromD3D11Texture2DKHR(context: Raw<Context>, flags: u64, resource: usize, part: u32);
    absent_create clCreateFromD3D11Texture3DKHR(context: Raw<Context>, flags: u64, resource: usize, part: u32);
    absent_create clCreateFromDX9MediaSurfaceKHR(context: Raw<Context>, flags: u64, kind: u32, info: usize, plane: u32);
    absent clEnqueueAcquireD3D11ObjectsKHR();
    absent clEnqueueReleaseD3D11ObjectsKHR();
    absent clGetDeviceIDsFromDX9MediaAdapterKHR();
    absent clEnqueueAcquireDX9MediaSurfacesKHR();
    absent clEnqueueReleaseDX9MediaSurfacesKHR();
    absent_create clCreateFromEGLImageKHR(context: Raw<Context>, display: usize, image: usize, flags: u64, list: usize);
    absent clEnqueueAcquireEGLObjectsKHR();
    absent clEnqueueReleaseEGLObjectsKHR();
    absent_create clCreateEventFromEGLSyncKHR(context: Raw<Context>, sync: usize, display: usize);
    share clCreateCommandQueueWithProperties(context: Raw<Context>, device: Raw<Device>, properties: In<u64>) -> Queue
        => queue::create_with_properties;
    create clCreatePipe(context: Raw<Context>, flags: u64, packet_size: u32, packets: u32, properties: In<isize>) -> Mem
        => pipe::create;
    query clGetPipeInfo(pipe: Raw<Mem>, name: u32) => pipe::info;
    value clSVMAlloc(context: Raw<Context>, flags: u64, size: usize, alignment: u32) -> usize => svm::allocate;
    value clSVMFree(context: Raw<Context>, address: usize) -> () => svm::free;
    enqueue clEnqueueSVMFree(address_count: u32, addresses: In<usize>, notify: svm::Free, data: UserData)
        => svm::enqueue_free;
    enqueue clEnqueueSVMMemcpy(blocking: u32, target: Host, source: Host, size: usize) => svm::copy;
    enqueue clEnqueueSVMMemFill(target: Host, pattern: In<u8>, pattern_size: usize, size: usize) => svm::fill;
    enqueue clEnqueueSVMMap(blocking: u32, flags: u64, address: usize, size: usize) => svm::map;
    enqueue clEnqueueSVMUnmap(address: usize) => svm::unmap;
    create clCreateSamplerWithProperties(context: Raw<Context>, properties: In<u64>) -> Sampler
        => sampler::create_with_properties;
    status clSetKernelArgSVMPointer(kernel: Raw<Kernel>, index: u32, address: usize) => kernel::set_pointer;
    status clSetKernelExecInfo(kernel: Raw<Kernel>, name: u32, size: usize, value: In<u8>) => kernel::set_exec_info;
    query clGetKernelSubGroupInfoKHR(kernel: Raw<Kernel>, device: Raw<Device>, name: u32, input_size: usize,
        input: In<usize>) => kernel_info::sub_group_khr;
    create clCloneKernel(kernel: Raw<Kernel>) -> Kernel => kernel::clone;
    create clCreateProgramWithIL(context: Raw<Context>, il: In<u8>, length: usize) -> Program => program::with_il;
    enqueue clEnqueueSVMMigrateMem(address_count: u32, addresses: In<usize>, sizes: In<usize>, flags: u64)
        => svm::migrate;
    status clGetDeviceAndHostTimer(device: Raw<Device>, on_device: Out<u64>, on_host: Out<u64>) => device::timers;
    status clGetHostTimer(device: Raw<Device>, on_host: Out<u64>) => device::host_timer;
    status clGetKernelSubGroupInfo(kernel: Raw<Kernel>, device: Raw<Device>, name: u32, input_size: usize,
        input: In<usize>, capacity: usize, value: Out<u8>, size: Out<usize>) => kernel_info::sub_group;
    status clSetDefaultDeviceCommandQueue(context: Raw<Context>, device: Raw<Device>, queue: Raw<Queue>)
        => device_queue::set_default;
    status clSetProgramReleaseCallback(program: Raw<Program>, notify: Notify<Program>, data: UserData)
        => program::on_release;
    status clSetProgramSpecializationConstant(program: Raw<Program>, id: u32, size: usize, value: In<u8>)
        => program::specialize;
    create clCreateBufferWithProperties(context: Raw<Context>, properties: In<u64>, flags: u64, size: usize, host: Host)
        -> Mem => buffer::create_with_properties;
    create clCreateImageWithProperties(context: Raw<Context>, properties: In<u64>, flags: u64, format: In<[u32; 2]>,
        description: In<image::Description>, host: Host) -> Mem => image::create_with_properties;
    status clSetContextDestructorCallback(context: Raw<Context>, notify: Notify<Context>, data: UserData)
        => context::on_destroy;
    status clGetKernelSuggestedLocalWorkSize(queue: Raw<Queue>, kernel: Raw<Kernel>, dimensions: u32, offset: In<usize>,
        global: In<usize>, local: Out<usize>) => launch::suggest_local_size;
}

stub!(@export clUnloadCompiler() -> i32 { 0 });

stub!(@export clEnqueueMapBuffer(queue: Raw<Queue>, buffer: Raw<Mem>, blocking: u32, flags: u64, offset: usize,
    size: usize, count: u32, waits: Waits, event: EventOut, code: Out<i32>) -> usize {
    let order = queue::Order { count, waits, event };
    let body = || buffer::map(&Queue::on_host(queue)?, buffer, blocking, flags, offset, size, order);
    let address = guard("clEnqueueMapBuffer", queue, body);
    code.write(address.err().unwrap_or(0));
    address.unwrap_or(0)
});

stub!(@export clEnqueueMapImage(queue: Raw<Queue>, image: Raw<Mem>, blocking: u32, flags: u64, origin: Triple,
    region: Triple, row_pitch: Out<usize>, slice_pitch: Out<usize>, count: u32, waits: Waits, event: EventOut,
    code: Out<i32>) -> usize {
    let order = queue::Order { count, waits, event };
    let body = || image::map(&Queue::on_host(queue)?, image, blocking, flags, [origin, region], [row_pitch, slice_pitch], order);
    let address = guard("clEnqueueMapImage", queue, body);
    code.write(address.err().unwrap_or(0));
    address.unwrap_or(0)
});

stub!(@export clLinkProgram(context: Raw<Context>, count: u32, devices: Devices, options: Text, input_count: u32,
    inputs: In<Raw<Program>>, notify: Notify<Program>, data: UserData, code: Out<i32>) -> Raw<Program> {
    // A link that fails still gives a program, which holds the log.
    let mut linked = Raw::NULL;
    let body = || program::link(context, count, devices, options, input_count, inputs, notify, data, &mut linked);
    code.write(guard("clLinkProgram", context, body).err().unwrap_or(0));
    linked
});

fn extension_function(name: Text) -> Result<usize> {
    let function = match name.bytes().unwrap_or_default() {
        // Loaders look this one up before they have a platform to dispatch through.
        b"clGetPlatformInfo" => DISPATCH.clGetPlatformInfo,
        b"clCreateCommandQueueWithPropertiesKHR" => DISPATCH.clCreateCommandQueueWithProperties,
        b"clCreateProgramWithILKHR" => DISPATCH.clCreateProgramWithIL,
        b"clGetKernelSubGroupInfoKHR" => DISPATCH.clGetKernelSubGroupInfoKHR,
        b"clGetKernelSuggestedLocalWorkSizeKHR" => DISPATCH.clGetKernelSuggestedLocalWorkSize,
        name => extensions::function(name),
    };
    Ok(function as usize)
}

fn platform_function(platform: Raw<Platform>, name: Text) -> Result<usize> {
    platform.get()?;
    extension_function(name)
}

fn loader_function(platform: Raw<Platform>, name: Text) -> Result<usize> {
    let core = core_function(name.bytes().unwrap_or_default());
    if core.is_null() { platform_function(platform, name) } else { platform.get().map(|_| core as usize) }
}
