use super::Description;

const PLAIN: &str = "Number of platforms                               2
  Platform Name                                   Things
  Platform Extensions                             cl_khr_icd cl_khr_fp16

  Platform Name                                   Things
Number of devices                                 2
  Device Name                                     Slow CPU
  Device Version                                  OpenCL 1.2
  Device Type                                     CPU
  Max work group size                             8192
  Local memory size                               65536 (64KiB)
  Device Extensions                               cl_khr_fp16

  Device Name                                     Fast GPU
  Device Vendor                                   Things, Inc.
  Device Version                                  OpenCL 3.0 Things
  Device OpenCL C features                        __opencl_c_int64                  0xc00000 (3.0.0)
                                                  __opencl_c_subgroups              0xc00000 (3.0.0)
  Device Type                                     GPU
  Max work item sizes                             512x256x64
  Max work group size                             512
  Image support                                   No
  Local memory size                               32768 (32KiB)
  Device Extensions                               cl_khr_fp64 cl_khr_icd

NULL platform behavior
  clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL)  Success (1)
    Device Name                                   Slow CPU
";

const RAW: &str = "#PLATFORMS                                            1
[TH/*]  #DEVICES                                      1
[TH/0]    CL_DEVICE_NAME                              Fast GPU
[TH/0]    CL_DEVICE_VERSION                           OpenCL 3.0 Things
[TH/0]    CL_DEVICE_OPENCL_C_FEATURES                 __opencl_c_int64:0xc00000 __opencl_c_subgroups:0xc00000
[TH/0]    CL_DEVICE_TYPE                              CL_DEVICE_TYPE_GPU
[TH/0]    CL_DEVICE_MAX_WORK_ITEM_SIZES               512 256 64
[TH/0]    CL_DEVICE_MAX_WORK_GROUP_SIZE               512
[TH/0]    CL_DEVICE_IMAGE_SUPPORT                     CL_FALSE
[TH/0]    CL_DEVICE_LOCAL_MEM_SIZE                    32768
[TH/0]    CL_DEVICE_EXTENSIONS                        cl_khr_fp64 cl_khr_icd
";

const JSON: &str = r#"{ "platforms" : [ { "CL_PLATFORM_EXTENSIONS" : "cl_khr_fp16" } ], "devices" : [ { "online" : [ {
    "CL_DEVICE_NAME" : "Fast GPU", "CL_DEVICE_VERSION" : "OpenCL 3.0 Things",
    "CL_DEVICE_OPENCL_C_FEATURES" : { "__opencl_c_subgroups" : { "raw" : 12582912, "version" : "3.0.0" } },
    "CL_DEVICE_TYPE" : { "raw" : 4, "type" : [ "CL_DEVICE_TYPE_GPU" ] }, "CL_DEVICE_MAX_WORK_ITEM_SIZES" : [ 512, 256, 64 ],
    "CL_DEVICE_MAX_WORK_GROUP_SIZE" : 512, "CL_DEVICE_IMAGE_SUPPORT" : false, "CL_DEVICE_LOCAL_MEM_SIZE" : 32768,
    "CL_DEVICE_EXTENSIONS" : "cl_khr_fp64 cl_khr_icd" } ] } ] }"#;

fn savings(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let pasted = format!("$ clinfo\n{text}\n$ ");
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), text.trim_end().into(), pasted.into(), wide, windows.into()]
}

#[test]
fn every_form_reads_the_same_however_it_is_saved() {
    for bytes in [PLAIN, RAW, JSON].into_iter().flat_map(savings) {
        let chosen = Description::choose(Description::parse(&bytes).unwrap(), None).unwrap()[0];
        for gpu in [chosen, Description::parse(chosen.to_raw().as_bytes()).unwrap()[0]] {
            assert_eq!((gpu.name(), gpu.version, gpu.truth("IMAGE_SUPPORT")), ("Fast GPU", (3, 0), Some(false)));
            assert_eq!(Vec::from_iter(gpu.numbers("MAX_WORK_ITEM_SIZES")), [512, 256, 64]);
            assert_eq!(["MAX_WORK_GROUP_SIZE", "LOCAL_MEM_SIZE"].map(|it| gpu.number(it)), [Some(512), Some(32768)]);
            assert_eq!(
                ["__opencl_c_subgroups", "__opencl_c_fp64", "cl_khr_fp16"].map(|it| gpu.has(it)),
                [true, true, false]
            );
        }
    }
}

#[test]
fn a_device_is_chosen_by_position_or_name() {
    let first =
        |which| Description::choose(Description::parse(PLAIN.as_bytes())?, Some(which)).map(|all| all[0].name());
    assert_eq!(["0", "1", "slow"].map(|which| first(which).unwrap()), ["Slow CPU", "Fast GPU", "Slow CPU"]);
    assert_eq!(first("2").unwrap_err(), "has no device '2', only 0: Slow CPU, 1: Fast GPU");
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for text in [RAW, JSON] {
        (0..text.find("CL_DEVICE_EXTENSIONS").unwrap())
            .for_each(|end| _ = Description::parse(&text.as_bytes()[..end]).unwrap_err());
    }
}
