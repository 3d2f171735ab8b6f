//! The functions that are in no dispatch table, which programs find by name.

use super::*;

macro_rules! extension_entry_points {
    ($($kind:ident $name:ident($($arguments:tt)*) $(-> $result:ty)? $(=> $body:path)?;)*) => {
        $(stub!($kind $name($($arguments)*) $(-> $result)? $(=> $body)?);)*

        pub(super) fn function(name: &[u8]) -> *const () {
            find(concat!($(stringify!($name), " ",)*), &[$($name as *const (),)*], name)
        }
    };
}

type Queues = In<Raw<Queue>>;
type Commands = Raw<CommandBuffer>;

extension_entry_points! {
    status clIcdGetPlatformIDsKHR(capacity: u32, platforms: Out<Raw<Platform>>, count: Out<u32>)
        => platform::list_for_loader;
    address clHostMemAllocINTEL(context: Raw<Context>, properties: In<u64>, size: usize, alignment: u32) => usm::host;
    address clDeviceMemAllocINTEL(context: Raw<Context>, device: Raw<Device>, properties: In<u64>, size: usize,
        alignment: u32) => usm::device;
    address clSharedMemAllocINTEL(context: Raw<Context>, device: Raw<Device>, properties: In<u64>, size: usize,
        alignment: u32) => usm::shared;
    status clMemFreeINTEL(context: Raw<Context>, address: usize) => usm::free;
    status clMemBlockingFreeINTEL(context: Raw<Context>, address: usize) => usm::blocking_free;
    query clGetMemAllocInfoINTEL(context: Raw<Context>, address: usize, name: u32) => usm::info;
    status clSetKernelArgMemPointerINTEL(kernel: Raw<Kernel>, index: u32, address: usize) => kernel::set_pointer;
    enqueue clEnqueueMemFillINTEL(target: Host, pattern: In<u8>, pattern_size: usize, size: usize) => usm::fill;
    enqueue clEnqueueMemsetINTEL(target: Host, value: i32, size: usize) => usm::set;
    enqueue clEnqueueMemcpyINTEL(blocking: u32, target: Host, source: Host, size: usize) => usm::copy;
    enqueue clEnqueueMigrateMemINTEL(address: usize, size: usize, flags: u64) => usm::migrate;
    enqueue clEnqueueMemAdviseINTEL(address: usize, size: usize, advice: u32) => usm::advise;

    value clIcdGetFunctionAddressForPlatformKHR(platform: Raw<Platform>, name: Text) -> usize => loader_function;
    status clIcdSetPlatformDispatchDataKHR(platform: Raw<Platform>, data: usize) => platform::set_dispatch_data;
    status clSetKernelArgDevicePointerEXT(kernel: Raw<Kernel>, index: u32, address: usize) => kernel::set_device_pointer;
    query clGetImageRequirementsInfoEXT(context: Raw<Context>, properties: In<u64>, flags: u64, format: In<[u32; 2]>,
        description: In<image::Description>, name: u32) => image::requirements;

    create clCreateSemaphoreWithPropertiesKHR(context: Raw<Context>, properties: In<u64>) -> Semaphore => semaphore::create;
    status clRetainSemaphoreKHR(semaphore: Raw<Semaphore>) => Raw::retain;
    status clReleaseSemaphoreKHR(semaphore: Raw<Semaphore>) => Raw::release;
    absent clGetSemaphoreHandleForTypeKHR();
    absent clReImportSemaphoreSyncFdKHR();
    query clGetSemaphoreInfoKHR(semaphore: Raw<Semaphore>, name: u32) => semaphore::info;
    status clEnqueueWaitSemaphoresKHR(queue: Raw<Queue>, semaphore_count: u32, semaphores: In<Raw<Semaphore>>,
        payloads: In<u64>, count: u32, waits: Waits, event: EventOut) => semaphore::wait;
    status clEnqueueSignalSemaphoresKHR(queue: Raw<Queue>, semaphore_count: u32, semaphores: In<Raw<Semaphore>>,
        payloads: In<u64>, count: u32, waits: Waits, event: EventOut) => semaphore::signal;

    create clCreateCommandBufferKHR(count: u32, queues: Queues, properties: In<u64>) -> CommandBuffer
        => command_buffer::create;
    share clRemapCommandBufferKHR(commands: Commands, automatic: u32, queue_count: u32, queues: Queues, count: u32,
        handles: In<Raw<MutableCommand>>, new: Out<Raw<MutableCommand>>) -> CommandBuffer => command_buffer::remap;
    status clRetainCommandBufferKHR(commands: Commands) => Raw::retain;
    status clReleaseCommandBufferKHR(commands: Commands) => Raw::release;
    status clFinalizeCommandBufferKHR(commands: Commands) => command_buffer::finalize;
    query clGetCommandBufferInfoKHR(commands: Commands, name: u32) => command_buffer::info;
    status clEnqueueCommandBufferKHR(queue_count: u32, queues: Queues, commands: Commands, count: u32, waits: Waits,
        event: EventOut) => command_buffer::enqueue;
    status clUpdateMutableCommandsKHR(commands: Commands, count: u32, kinds: In<u32>,
        changes: In<In<mutable_command::Change>>) => mutable_command::update;
    query clGetMutableCommandInfoKHR(command: Raw<MutableCommand>, name: u32) => mutable_command::info;
    custom clCommandNDRangeKernelKHR();
    record clCommandBarrierWithWaitListKHR() => queue::barrier;
    record clCommandCopyBufferKHR(source: Raw<Mem>, target: Raw<Mem>, from: usize, to: usize, size: usize) => buffer::copy;
    record clCommandCopyBufferRectKHR(source: Raw<Mem>, target: Raw<Mem>, from: Triple, to: Triple, region: Triple,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize) => buffer::copy_rect;
    record clCommandCopyBufferToImageKHR(buffer: Raw<Mem>, image: Raw<Mem>, offset: usize, origin: Triple, region: Triple)
        => image::copy_from_buffer;
    record clCommandCopyImageKHR(source: Raw<Mem>, target: Raw<Mem>, from: Triple, to: Triple, region: Triple) => image::copy;
    record clCommandCopyImageToBufferKHR(image: Raw<Mem>, buffer: Raw<Mem>, origin: Triple, region: Triple, offset: usize)
        => image::copy_to_buffer;
    record clCommandFillBufferKHR(buffer: Raw<Mem>, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize)
        => buffer::fill;
    record clCommandFillImageKHR(image: Raw<Mem>, color: In<u32>, origin: Triple, region: Triple) => image::fill;
    record clCommandSVMMemcpyKHR(target: Host, source: Host, size: usize) => pocl::copy;
    record clCommandSVMMemFillKHR(target: Host, pattern: In<u8>, pattern_size: usize, size: usize) => svm::fill;

    enqueue clEnqueueSVMMemcpyRectPOCL(blocking: u32, target: Host, source: Host, to: Triple, from: Triple, region: Triple,
        to_row: usize, to_slice: usize, from_row: usize, from_slice: usize) => pocl::enqueue_copy_rect;
    enqueue clEnqueueSVMMemFillRectPOCL(target: Host, origin: Triple, region: Triple, row: usize, slice: usize,
        pattern: In<u8>, pattern_size: usize, size: usize) => pocl::enqueue_fill_rect;
    record_pocl clCommandSVMMemcpyPOCL(target: Host, source: Host, size: usize) => pocl::copy;
    record_pocl clCommandSVMMemfillPOCL(target: Host, size: usize, pattern: In<u8>, pattern_size: usize) => pocl::fill;
    record_pocl clCommandSVMMemcpyRectPOCL(target: Host, source: Host, to: Triple, from: Triple, region: Triple,
        to_row: usize, to_slice: usize, from_row: usize, from_slice: usize) => pocl::copy_rect;
    record_pocl clCommandSVMMemfillRectPOCL(target: Host, origin: Triple, region: Triple, row: usize, slice: usize,
        pattern: In<u8>, pattern_size: usize) => pocl::fill_rect;
    record_pocl clCommandReadBufferPOCL(buffer: Raw<Mem>, offset: usize, size: usize, host: Host) => pocl::read;
    record_pocl clCommandWriteBufferPOCL(buffer: Raw<Mem>, offset: usize, size: usize, host: Host) => pocl::write;
    record_pocl clCommandReadBufferRectPOCL(buffer: Raw<Mem>, origin: Triple, host_origin: Triple, region: Triple,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Host) => pocl::read_rect;
    record_pocl clCommandWriteBufferRectPOCL(buffer: Raw<Mem>, origin: Triple, host_origin: Triple, region: Triple,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Host) => pocl::write_rect;
    record_pocl clCommandReadImagePOCL(image: Raw<Mem>, origin: Triple, region: Triple, row: usize, slice: usize,
        host: Host) => pocl::read_image;
    record_pocl clCommandWriteImagePOCL(image: Raw<Mem>, origin: Triple, region: Triple, row: usize, slice: usize,
        host: Host) => pocl::write_image;
}

stub!(@export clCommandNDRangeKernelKHR(commands: Commands, queue: Raw<Queue>, properties: In<u64>, kernel: Raw<Kernel>,
    dimensions: u32, offset: In<usize>, global: In<usize>, local: In<usize>, count: u32, points: In<u32>, point: Out<u32>,
    handle: Out<Raw<MutableCommand>>) -> i32 {
    let place = command_buffer::Place { commands, queue, properties, count, points, point, handle };
    let body = || mutable_command::record(place, kernel, dimensions, [offset, global, local]);
    guard("clCommandNDRangeKernelKHR", commands, body).err().unwrap_or(0)
});
