//! Device queues, pipes, function pointers and copies by a sub-group.

use std::sync::Arc;

use super::*;

const HEAD: &str = "OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpCapability Int8
    OpCapability GenericPointer
    OpCapability Groups";

const TYPES: &str = "%void = OpTypeVoid
    %char = OpTypeInt 8 0
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %global = OpTypePointer CrossWorkgroup %int
    %kernel = OpTypeFunction %void %global
    %c0 = OpConstant %int 0
    %c1 = OpConstant %int 1
    %c2 = OpConstant %int 2
    %c3 = OpConstant %int 3
    %c4 = OpConstant %int 4
    %c8 = OpConstant %int 8
    %long_1 = OpConstant %long 1
    %long_2 = OpConstant %long 2
    %long_3 = OpConstant %long 3";

fn module(capabilities: &str, entry_points: &str, rest: &str) -> Vec<u8> {
    assemble(&[HEAD, capabilities, "OpMemoryModel Physical64 OpenCL", entry_points, TYPES, rest].join("\n"))
}

fn launch(program: &Program, name: &str, items: usize, arguments: &[&Arc<Memory>]) {
    let queue = Queue::new(program.context().clone(), Device::root(), QueueMode::default());
    let kernel = Kernel::new(program, name).unwrap();
    arguments.iter().enumerate().for_each(|(index, it)| kernel.set_argument(index, Argument::Memory(it)).unwrap());
    let grid = Grid { offset: None, global: &[items], local: None };
    // SAFETY: the kernels touch one word of a buffer.
    queue.enqueue(unsafe { kernel.launch(&queue, grid) }.unwrap(), &[]).unwrap().wait().unwrap();
}

/// The program, and a buffer of one word.
fn built(module: &[u8]) -> (Program, Arc<Memory>) {
    let program = Program::from_il(Context::new(), module).unwrap();
    program.build("").unwrap();
    let out = Memory::zeroed(program.context().clone(), 4).unwrap();
    (program, out)
}

fn word(memory: &Memory) -> i32 {
    // SAFETY: all launches have ended, and the buffer has that word.
    unsafe { *memory.start().cast::<i32>() }
}

#[test]
fn a_child_runs_over_a_range_of_two_dimensions() {
    let rest = "%queue = OpTypeQueue
        %event = OpTypeDeviceEvent
        %events = OpTypePointer Generic %event
        %no_events = OpConstantNull %events
        %pair = OpTypeArray %long %long_2
        %triple = OpTypeArray %long %long_3
        %range = OpTypeStruct %int %triple %triple %triple
        %sizes = OpConstantComposite %pair %long_2 %long_3
        %zeros = OpConstantNull %pair
        %bytes = OpTypePointer Generic %char
        %private = OpTypePointer Function %global
        %captures = OpTypePointer Generic %global
        %block_type = OpTypeFunction %void %bytes
        %block = OpFunction %void None %block_type
        %given = OpFunctionParameter %bytes
        %first = OpLabel
        %typed = OpBitcast %captures %given
        %counter = OpLoad %global %typed
        %old = OpAtomicIIncrement %int %counter %c1 %c0
        OpReturn
        OpFunctionEnd
        %test = OpFunction %void None %kernel
        %out = OpFunctionParameter %global
        %start = OpLabel
        %place = OpVariable %private Function
        OpStore %place %out
        %generic = OpPtrCastToGeneric %captures %place
        %raw = OpBitcast %bytes %generic
        %default = OpGetDefaultQueue %queue
        %grid = OpBuildNDRange %range %sizes %zeros %zeros
        %code = OpEnqueueKernel %int %default %c1 %grid %c0 %no_events %no_events %block %raw %c8 %c8
        OpReturn
        OpFunctionEnd";
    let (program, out) = built(&module("OpCapability DeviceEnqueue", r#"OpEntryPoint Kernel %test "test""#, rest));
    let queue = program.context().device_queues.lock().create(Device::root(), 4096).unwrap();
    program.context().device_queues.lock().set_default(&queue);
    launch(&program, "test", 5, &[&out]);
    assert_eq!(word(&out), 5 * 2 * 3);
}

#[test]
fn a_pipe_carries_packets_from_kernel_to_kernel() {
    let rest = "%writer = OpTypePipe WriteOnly
        %reader = OpTypePipe ReadOnly
        %private = OpTypePointer Function %int
        %packet = OpTypePointer Generic %int
        %put_type = OpTypeFunction %void %writer
        %get_type = OpTypeFunction %void %reader %global
        %put = OpFunction %void None %put_type
        %to = OpFunctionParameter %writer
        %first = OpLabel
        %sent = OpVariable %private Function %c3
        %source = OpPtrCastToGeneric %packet %sent
        %written = OpWritePipe %int %to %source %c4 %c4
        OpReturn
        OpFunctionEnd
        %get = OpFunction %void None %get_type
        %from = OpFunctionParameter %reader
        %out = OpFunctionParameter %global
        %second = OpLabel
        %got = OpVariable %private Function %c0
        %target = OpPtrCastToGeneric %packet %got
        %read = OpReadPipe %int %from %target %c4 %c4
        %value = OpLoad %int %got
        %old = OpAtomicIAdd %int %out %c1 %c0 %value
        OpReturn
        OpFunctionEnd";
    let entry_points = "OpEntryPoint Kernel %put \"put\"\nOpEntryPoint Kernel %get \"get\"";
    let (program, out) = built(&module("OpCapability Pipes", entry_points, rest));
    let pipe = Memory::pipe(program.context().clone(), Pipe { packet_size: 4, packets: 16 }).unwrap();
    launch(&program, "put", 7, &[&pipe]);
    launch(&program, "get", 10, &[&pipe, &out]);
    assert_eq!(word(&out), 7 * 3);
}

#[test]
fn each_work_item_calls_through_its_own_pointer() {
    let rest = "%bool = OpTypeBool
        %unary = OpTypeFunction %int %int
        %callable = OpTypePointer CodeSectionINTEL %unary
        %to_double = OpConstantFunctionPointerINTEL %callable %double
        %to_square = OpConstantFunctionPointerINTEL %callable %square
        %double = OpFunction %int None %unary
        %a = OpFunctionParameter %int
        %first = OpLabel
        %sum = OpIAdd %int %a %a
        OpReturnValue %sum
        OpFunctionEnd
        %square = OpFunction %int None %unary
        %b = OpFunctionParameter %int
        %second = OpLabel
        %product = OpIMul %int %b %b
        OpReturnValue %product
        OpFunctionEnd
        %test = OpFunction %void None %kernel
        %out = OpFunctionParameter %global
        %start = OpLabel
        %id = OpGroupIAdd %int %c2 ExclusiveScan %c1
        %is_low = OpULessThan %bool %id %c4
        %chosen = OpSelect %callable %is_low %to_double %to_square
        %value = OpFunctionPointerCallINTEL %int %chosen %id
        %place = OpPtrAccessChain %global %out %id
        OpStore %place %value
        OpReturn
        OpFunctionEnd";
    let capabilities = "OpCapability FunctionPointersINTEL\nOpExtension \"SPV_INTEL_function_pointers\"";
    check(&module(capabilities, r#"OpEntryPoint Kernel %test "test""#, rest), 6, &[0, 2, 4, 6, 16, 25]);
}

#[test]
fn a_sub_group_copies_from_local_memory() {
    let rest = "%event = OpTypeEvent
        %no_event = OpConstantNull %event
        %private = OpTypePointer Function %event
        %local = OpTypePointer Workgroup %int
        %array = OpTypeArray %int %long_3
        %local_array = OpTypePointer Workgroup %array
        %tile = OpVariable %local_array Workgroup
        %test = OpFunction %void None %kernel
        %out = OpFunctionParameter %global
        %start = OpLabel
        %events = OpVariable %private Function
        %id = OpGroupIAdd %int %c2 ExclusiveScan %c1
        %own = OpAccessChain %local %tile %id
        %value = OpIAdd %int %id %c8
        OpStore %own %value
        OpControlBarrier %c2 %c2 %c0
        %source = OpBitcast %local %tile
        %copy = OpGroupAsyncCopy %event %c3 %out %source %long_3 %long_2 %no_event
        OpStore %events %copy
        OpGroupWaitEvents %c3 %c1 %events
        OpReturn
        OpFunctionEnd";
    check(&module("", r#"OpEntryPoint Kernel %test "test""#, rest), 3, &[8, 0, 9, 0, 10]);
}
