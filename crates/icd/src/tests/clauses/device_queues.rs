//! Device queues, and kernels that enqueue.

use super::*;

const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn device_queue(fixture: &Fixture, bits: u64, size: u64) -> Result<Raw<Queue>, i32> {
    let properties = [CL_QUEUE_PROPERTIES.into(), ON_DEVICE | bits, CL_QUEUE_SIZE.into(), size, 0];
    create!(clCreateCommandQueueWithProperties(fixture.context, fixture.device, list(&properties)))
}

/// Runs one work-item, with a default queue of this size, and gives the first words of its buffer.
fn run<const N: usize>(source: &str, options: &CStr, size: u64) -> [i32; N] {
    let fixture = Fixture::new();
    let (_queue, out) = (device_queue(&fixture, CL_QUEUE_ON_DEVICE_DEFAULT, size).unwrap(), fixture.buffer(&[0; 64]));
    gives!(Ok => fixture.launch(fixture.kernel_with(source, options, &[out]), 1););
    fixture.read(out, N).try_into().unwrap()
}

#[test]
fn there_is_one_default_queue_and_the_host_cannot_use_it() {
    let fixture = Fixture::new();
    let default = || ask!(usize: clGetCommandQueueInfo(fixture.queue, CL_QUEUE_DEVICE_DEFAULT));
    let [first, again] = [0; 2].map(|_| device_queue(&fixture, CL_QUEUE_ON_DEVICE_DEFAULT, 4096).unwrap());
    assert_eq!((default(), again.0, ask!(u32: clGetCommandQueueInfo(first, CL_QUEUE_SIZE))), (first.0, first.0, 4096));
    let other = device_queue(&fixture, 0, 4096).unwrap();
    let kernel = fixture.kernel_with("kernel void k(queue_t q) {}", c"-cl-std=CL2.0", &[]);
    gives! {
        InvalidValue => device_queue(&fixture, 0, 1 << 30);
        InvalidCommandQueue => clFinish(first);
        InvalidCommandQueue => enqueue!(clEnqueueMarkerWithWaitList(first));
        InvalidCommandQueue => clSetDefaultDeviceCommandQueue(fixture.context, fixture.device, fixture.queue);
        Ok => clSetDefaultDeviceCommandQueue(fixture.context, fixture.device, other);
        InvalidDeviceQueue => clSetKernelArg(kernel, 0, 8, bytes_of(&fixture.queue));
        Ok => clSetKernelArg(kernel, 0, 8, bytes_of(&first));
    }
    assert_eq!(default(), other.0);
    gives!(Ok => clReleaseCommandQueue(other););
    assert_eq!(default(), 0);
}

#[test]
fn a_launch_ends_after_its_descendants() {
    let source = "void tree(global int *count, int depth) {
        atomic_inc(count);
        if (depth > 0) enqueue_kernel(get_default_queue(), 0, ndrange_1D(3), ^{ tree(count, depth - 1); });
    }
    kernel void k(global int *out) { tree(out, 5); }";
    assert_eq!(run(source, c"-cl-std=CL2.0", 1 << 20), [(3i32.pow(6) - 1) / 2]);
}

#[test]
fn events_order_children_and_local_sizes_reach_them() {
    let source = "kernel void k(global int *out) {
        queue_t q = get_default_queue();
        clk_event_t gate = create_user_event(), first, marker;
        enqueue_kernel(q, 0, ndrange_1D(4, 4), 1, &gate, &first, ^(local void *p) {
            local int *tile = p;
            tile[get_local_id(0)] = get_local_id(0) + 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_local_id(0)] = tile[3 - get_local_id(0)];
        }, 16u);
        enqueue_marker(q, 1, &first, &marker);
        enqueue_kernel(q, 0, ndrange_1D(4), 1, &marker, 0, ^{ out[get_global_id(0)] *= 10; });
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate); release_event(first); release_event(marker);
        out[4] = is_valid_event(first) + (first == CLK_NULL_EVENT);
    }";
    assert_eq!(run(source, c"-cl-std=CL3.0", 1 << 20), [40, 30, 20, 10, 0]);
}

#[test]
fn recursion_without_end_meets_a_full_queue() {
    let source = "void again(global int *out, int ways) {
        for (int i = 0; i < ways; i++) {
            int code = enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ again(out, ways); });
            if (code != CLK_SUCCESS) atomic_xchg(out, code);
        }
    }
    kernel void k(global int *out) { again(out, WAYS); }";
    assert_eq!(run(source, c"-cl-std=CL2.0 -DWAYS=1 -g", 1 << 20), [-161]);
    assert_eq!(run(source, c"-cl-std=CL2.0 -DWAYS=2", 1 << 14), [-101]);
}

#[test]
fn with_debugging_each_failure_has_its_code() {
    let source = "kernel void k(global int *out) {
        queue_t q = get_default_queue();
        clk_event_t none = CLK_NULL_EVENT;
        out[0] = enqueue_kernel(CLK_NULL_QUEUE, 0, ndrange_1D(1), ^{});
        out[1] = enqueue_kernel(q, 0, ndrange_1D(5000, 5000), ^{});
        out[2] = enqueue_kernel(q, 0, ndrange_1D(1), 1, &none, 0, ^{});
        out[3] = enqueue_kernel(q, 0, ndrange_1D(1), ^(local void *p) {}, 0u);
        out[4] = enqueue_kernel(q, 0, ndrange_1D(1), ^(local void *p) {}, 1u << 30);
    }";
    assert_eq!(run(source, c"-cl-std=CL2.0 -g", 1 << 20), [-102, -160, -57, -51, -5]);
}

#[test]
fn linked_units_keep_their_blocks_apart_and_hidden() {
    let fixture = Fixture::new();
    let (_queue, out) = (device_queue(&fixture, CL_QUEUE_ON_DEVICE_DEFAULT, 4096).unwrap(), fixture.buffer(&[0; 2]));
    let enqueue = "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^";
    let units = [
        format!("void other(global int *); kernel void k(global int *x) {{ other(x); {enqueue}{{ x[0] = 1; }}); }}"),
        format!("void other(global int *x) {{ {enqueue}{{ x[1] = 2; }}); }}"),
    ]
    .map(|source| fixture.source(&source));
    for unit in units {
        gives!(Ok => clCompileProgram(unit, 0, none(), Text(c"-cl-std=CL2.0".as_ptr()), 0, none(), none(), None, NO_DATA););
    }
    let program =
        create!(clLinkProgram(fixture.context, 0, none(), Text(null()), 2, list(&units), None, NO_DATA)).unwrap();
    assert_eq!(ask_text!(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES)), "k");
    let kernel = create!(clCreateKernel(program, Text(c"k".as_ptr()))).unwrap();
    gives!(Ok => clSetKernelArg(kernel, 0, 8, bytes_of(&out)); Ok => fixture.launch(kernel, 1););
    assert_eq!(fixture.read::<i32>(out, 2), [1, 2]);
}
