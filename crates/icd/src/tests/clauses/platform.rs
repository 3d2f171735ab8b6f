//! The platform, devices and contexts.

use super::*;

pub fn the_platform() -> Raw<Platform> {
    let mut platform = Raw::NULL;
    gives!(Ok => clGetPlatformIDs(1, Out(&mut platform), nowhere()););
    platform
}

#[test]
fn the_platform_and_its_device_are_found() {
    let (platform, mut count, mut other) = (the_platform(), 9, Raw::NULL);
    gives! {
        InvalidValue => clGetPlatformIDs(0, Out(&mut other), nowhere());
        InvalidValue => clGetPlatformIDs(1, nowhere(), nowhere());
        InvalidValue => clIcdGetPlatformIDsKHR(1, nowhere(), nowhere());
        Ok => clIcdGetPlatformIDsKHR(1, Out(&mut other), nowhere());
        InvalidPlatform => try_query!(clGetPlatformInfo(Raw::at(8), CL_PLATFORM_NAME));
        InvalidValue => try_query!(clGetPlatformInfo(platform, 0));
        InvalidDeviceType => clGetDeviceIDs(platform, 0, 0, nowhere(), Out(&mut count));
        DeviceNotFound => clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, nowhere(), Out(&mut count));
        InvalidValue => clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nowhere(), nowhere());
        Ok => clUnloadCompiler();
        Ok => clUnloadPlatformCompiler(platform);
        InvalidPlatform => clUnloadPlatformCompiler(Raw::NULL);
    }
    assert_eq!((count, other.0), (0, platform.0));
    assert_eq!(query!(clGetPlatformInfo(platform, CL_PLATFORM_PROFILE)), b"FULL_PROFILE\0");
}

#[test]
fn extensions_functions_are_found_by_name() {
    let find =
        |platform, name: &CStr| unsafe { clGetExtensionFunctionAddressForPlatform(platform, Text(name.as_ptr())) };
    let (name, function) = (c"clMemFreeINTEL", clMemFreeINTEL as *const () as usize);
    assert_eq!(
        [find(the_platform(), name), find(the_platform(), c"clNothing"), find(Raw::NULL, name)],
        [function, 0, 0]
    );
    assert_eq!(unsafe { clGetExtensionFunctionAddress(Text(name.as_ptr())) }, function);
}

#[test]
fn the_timers_share_a_clock() {
    let (device, [mut first, mut on_device, mut on_host]) = (Fixture::new().device, [0; 3]);
    gives! {
        Ok => clGetHostTimer(device, Out(&mut first));
        Ok => clGetDeviceAndHostTimer(device, Out(&mut on_device), Out(&mut on_host));
        InvalidValue => clGetHostTimer(device, nowhere());
        InvalidValue => clGetDeviceAndHostTimer(device, nowhere(), Out(&mut on_host));
        InvalidDevice => clGetHostTimer(Raw::NULL, Out(&mut first));
    }
    assert!(0 < first && first <= on_host && on_host == on_device);
}

#[test]
fn a_device_splits_by_just_the_domains_that_it_lists() {
    let root = Fixture::new().device;
    let units = |device| ask!(u32: clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    let domains = |device| ask!(u64: clGetDeviceInfo(device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN));
    // NUMA nodes, the four levels of cache, and "the next".
    for domain in (0..6).map(|bit| 1 << bit) {
        let properties = [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain as isize, 0];
        let (mut parts, mut count) = (vec![Raw::NULL; units(root) as usize], 0);
        let code = unsafe {
            clCreateSubDevices(root, list(&properties), units(root), Out(parts.as_mut_ptr()), Out(&mut count))
        };
        if domains(root) & domain == 0 {
            gives!(InvalidValue => code;);
            continue;
        }
        parts.truncate(count as usize);
        assert!(code == OK && count > 1, "{domain:#x}");
        assert_eq!(parts.iter().map(|&part| units(part)).sum::<u32>(), units(root));
        for part in parts {
            assert!(domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE || domains(part) & domain == 0);
            gives!(Ok => clReleaseDevice(part););
        }
    }
}

#[test]
fn sub_devices_are_counted_and_may_nest_without_end() {
    let root = Fixture::new().device;
    let units = ask!(u32: clGetDeviceInfo(root, CL_DEVICE_MAX_COMPUTE_UNITS)) as isize;
    let split = |device, properties: &[isize]| {
        let mut part = Raw::NULL;
        let code = unsafe { clCreateSubDevices(device, list(properties), 1, Out(&mut part), nowhere()) };
        if code == OK { Ok(part) } else { Err(code) }
    };
    let whole = [CL_DEVICE_PARTITION_BY_COUNTS, units, 0, 0];
    if units == 1 {
        gives!(InvalidValue => split(root, &whole););
        return;
    }
    gives! {
        InvalidValue => split(root, &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]);
        InvalidValue => split(root, &[CL_DEVICE_PARTITION_EQUALLY, units, CL_DEVICE_PARTITION_EQUALLY, 1, 0]);
        DevicePartitionFailed => split(root, &[CL_DEVICE_PARTITION_EQUALLY, units, 0]);
        InvalidDevicePartitionCount => split(root, &[CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0, 0]);
        InvalidDevicePartitionCount => split(root, &[CL_DEVICE_PARTITION_BY_COUNTS, -1, 0, 0]);
    }
    let mut last = root;
    for _ in 0..100_000 {
        let parent = std::mem::replace(&mut last, Raw::NULL);
        last = split(parent, &whole).unwrap();
        gives!(Ok => clReleaseDevice(parent););
    }
    gives!(Ok => clRetainDevice(last););
    assert_eq!([root, last].map(|device| ask!(u32: clGetDeviceInfo(device, CL_DEVICE_REFERENCE_COUNT))), [1, 2]);
    assert_eq!(ask!([isize; 4]: clGetDeviceInfo(last, CL_DEVICE_PARTITION_TYPE)), whole);
    gives!(Ok => clReleaseDevice(last); Ok => clReleaseDevice(last); InvalidDevice => clReleaseDevice(last););
}

#[test]
fn a_context_keeps_its_properties_and_ends_with_its_last_object() {
    extern "C" fn ended(_: Raw<Context>, data: UserData) {
        leave(data, 1);
    }
    let (device, (has_ended, data)) = (Fixture::new().device, note());
    let properties = [CL_CONTEXT_PLATFORM, the_platform().0 as isize, 0];
    let make = |properties: &[isize]| create!(clCreateContext(list(properties), 2, list(&[device; 2]), None, NO_DATA));
    gives! {
        InvalidPlatform => make(&[CL_CONTEXT_PLATFORM, 8, 0]);
        InvalidProperty => make(&[1, 1, 0]);
        InvalidProperty => make(&[CL_CONTEXT_INTEROP_USER_SYNC, 1, CL_CONTEXT_INTEROP_USER_SYNC, 1, 0]);
        InvalidValue => create!(clCreateContext(none(), 0, In(&device), None, NO_DATA));
        InvalidValue => create!(clCreateContext(none(), 1, In(&device), None, data));
        DeviceNotFound => create!(clCreateContextFromType(none(), CL_DEVICE_TYPE_CUSTOM, None, NO_DATA));
        Ok => create!(clCreateContextFromType(none(), CL_DEVICE_TYPE_DEFAULT, None, NO_DATA));
    }
    let context = make(&properties).unwrap();
    assert_eq!(ask!([isize; 3]: clGetContextInfo(context, CL_CONTEXT_PROPERTIES)), properties);
    assert_eq!(ask!(usize: clGetContextInfo(context, CL_CONTEXT_DEVICES)), device.0);
    let event = create!(clCreateUserEvent(context)).unwrap();
    gives! {
        InvalidValue => try_query!(clGetContextInfo(context, 0));
        InvalidValue => try_query!(clGetDeviceInfo(device, 0));
        InvalidValue => clSetContextDestructorCallback(context, None, data);
        Ok => clSetContextDestructorCallback(context, Some(ended), data);
        Ok => clRetainContext(context);
        Ok => clReleaseContext(context);
        Ok => clReleaseContext(context);
    }
    assert_ne!(has_ended.load(SeqCst), 1);
    gives!(Ok => clReleaseEvent(event););
    assert_eq!(has_ended.load(SeqCst), 1);
}
