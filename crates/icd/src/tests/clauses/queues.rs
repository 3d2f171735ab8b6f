//! Queues and events.

use super::*;

fn status(event: Raw<Event>) -> i32 {
    ask!(i32: clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}

#[test]
fn a_queue_keeps_its_properties() {
    let (Fixture { context, device, .. }, mut old) = (Fixture::new(), 0);
    let make = |properties: &[u64]| create!(clCreateCommandQueueWithProperties(context, device, list(properties)));
    let (name, unordered) = (CL_QUEUE_PROPERTIES.into(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let queue = make(&[name, CL_QUEUE_PROFILING_ENABLE, 0]).unwrap();
    gives! {
        InvalidValue => make(&[name, 1 << 20, 0]);
        InvalidValue => make(&[CL_QUEUE_SIZE.into(), 16, 0]);
        InvalidValue => make(&[name, CL_QUEUE_ON_DEVICE, 0]);
        InvalidDevice => create!(clCreateCommandQueue(context, Raw::NULL, 0));
        InvalidCommandQueue => try_query!(clGetCommandQueueInfo(queue, CL_QUEUE_SIZE));
        InvalidValue => clSetCommandQueueProperty(queue, 1 << 20, 1, nowhere());
        Ok => clSetCommandQueueProperty(queue, unordered, 1, Out(&mut old));
        Ok => clRetainCommandQueue(queue);
        Ok => clFlush(queue);
        InvalidCommandQueue => clFlush(Raw::NULL);
    }
    assert_eq!(ask!(u64: clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES)), old | unordered);
    assert_eq!(ask!([u64; 3]: clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY)), [name, old, 0]);
    assert_eq!(ask!(u32: clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT)), 2);
}

#[test]
fn markers_and_barriers_wait_for_what_they_name() {
    let fixture = Fixture::new();
    let (queue, gate, foreign) = (fixture.queue, fixture.user_event(), Fixture::new().user_event());
    let [mut marker, mut barrier] = [Raw::NULL; 2];
    gives! {
        InvalidEventWaitList => clEnqueueMarkerWithWaitList(queue, 1, none(), nowhere());
        InvalidEventWaitList => clEnqueueBarrierWithWaitList(queue, 0, In(&gate), nowhere());
        InvalidEventWaitList => clEnqueueBarrierWithWaitList(queue, 1, In(&Raw::NULL), nowhere());
        InvalidContext => clEnqueueMarkerWithWaitList(queue, 1, In(&foreign), nowhere());
        InvalidValue => clEnqueueMarker(queue, nowhere());
        InvalidValue => clEnqueueWaitForEvents(queue, 0, none());
        InvalidEvent => clEnqueueWaitForEvents(queue, 1, In(&Raw::NULL));
        InvalidContext => clWaitForEvents(2, list(&[gate, foreign]));
        InvalidValue => clWaitForEvents(0, none());
        Ok => clEnqueueWaitForEvents(queue, 1, In(&gate));
        Ok => clEnqueueBarrier(queue);
        Ok => clEnqueueMarker(queue, Out(&mut marker));
        Ok => clEnqueueBarrierWithWaitList(queue, 0, none(), Out(&mut barrier));
        InvalidEvent => clSetUserEventStatus(marker, 0);
        InvalidValue => clSetUserEventStatus(gate, 1);
    }
    assert_eq!([gate, marker, barrier].map(status), [2, 3, 3]);
    gives!(Ok => clSetUserEventStatus(gate, 0); InvalidOperation => clSetUserEventStatus(gate, 0););
    assert_eq!([gate, marker, barrier].map(status), [0; 3]);
    let kinds = [gate, marker, barrier].map(|event| ask!(u32: clGetEventInfo(event, CL_EVENT_COMMAND_TYPE)));
    assert_eq!(kinds, [CL_COMMAND_USER, CL_COMMAND_MARKER, CL_COMMAND_BARRIER]);
}

#[test]
fn a_profile_needs_a_profiling_queue_and_a_complete_command() {
    let fixture = Fixture::new();
    let queue = create!(clCreateCommandQueue(fixture.context, fixture.device, CL_QUEUE_PROFILING_ENABLE)).unwrap();
    let (gate, [mut timed, mut untimed]) = (fixture.user_event(), [Raw::NULL; 2]);
    gives! {
        Ok => clEnqueueMarkerWithWaitList(queue, 1, In(&gate), Out(&mut timed));
        Ok => clEnqueueMarker(fixture.queue, Out(&mut untimed));
        ProfilingInfoNotAvailable => try_query!(clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_END));
        Ok => clSetUserEventStatus(gate, 0);
        ProfilingInfoNotAvailable => try_query!(clGetEventProfilingInfo(untimed, CL_PROFILING_COMMAND_END));
        ProfilingInfoNotAvailable => try_query!(clGetEventProfilingInfo(gate, CL_PROFILING_COMMAND_END));
        InvalidValue => try_query!(clGetEventProfilingInfo(timed, 0));
    }
    let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
    assert!([1].into_iter().chain(names.map(|name| ask!(u64: clGetEventProfilingInfo(timed, name)))).is_sorted());
}

#[test]
fn a_user_event_that_is_released_unset_fails_and_is_freed() {
    extern "C" fn hear(_: Raw<Event>, status: i32, data: UserData) {
        leave(data, status);
    }
    let (fixture, (heard, data), mut dependent) = (Fixture::new(), note(), Raw::NULL);
    let event = fixture.user_event();
    gives! {
        InvalidValue => clSetEventCallback(event, 0, None, data);
        InvalidValue => clSetEventCallback(event, 3, Some(hear), data);
        Ok => clSetEventCallback(event, 0, Some(hear), data);
        Ok => clEnqueueMarkerWithWaitList(fixture.queue, 1, In(&event), Out(&mut dependent));
        Ok => clRetainEvent(event);
        Ok => clReleaseEvent(event);
    }
    assert_eq!((status(event), heard.load(SeqCst)), (2, i32::MAX));
    gives! {
        Ok => clReleaseEvent(event);
        InvalidEvent => clRetainEvent(event);
        ExecStatusErrorForEventsInWaitList => clWaitForEvents(1, In(&dependent));
    }
    assert!(heard.load(SeqCst) < 0);
}
