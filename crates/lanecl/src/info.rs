//! What devices and kernels say of themselves.

use lanecl_runtime as rt;

use crate::program::Mode;
use crate::{Device, Kernel};

/// The limits and features of a device, or of the GPU that it is like.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// The version of OpenCL: major and minor.
    pub version: (u32, u32),
    /// How many threads run a launch.
    pub compute_units: usize,
    /// The most work-items in a work-group.
    pub max_group_size: usize,
    /// The most along each dimension of one.
    pub max_item_sizes: [usize; 3],
    /// The bytes of local memory for a work-group.
    pub local_memory: usize,
    /// The bytes of global memory.
    pub global_memory: usize,
    /// The bytes of the largest buffer or image.
    pub max_allocation: usize,
    /// The extensions of the language, such as `cl_khr_fp64`.
    pub extensions: Vec<&'static str>,
    /// The optional features of OpenCL C 3.0, such as `__opencl_c_pipes`.
    pub features: Vec<&'static str>,
}

/// What the compiler says of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// What its `reqd_work_group_size` says.
    pub required_group_size: Option<[usize; 3]>,
    /// The most work-items in a work-group.
    pub max_group_size: usize,
    /// The work-items in a sub-group.
    pub sub_group_size: usize,
    /// The bytes of its own `local` variables.
    pub local_memory: usize,
    /// The most bytes of private memory that a work-item needs.
    pub private_memory: usize,
}

/// A parameter of a kernel. A SPIR-V module may leave its texts empty.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its type without qualifiers, such as `float4*`.
    pub type_name: String,
}

impl Device {
    /// Its limits and features.
    ///
    /// ```
    /// use lanecl::{Device, Profile};
    ///
    /// let info = Device::builder().profile(Profile::Mobile).build().info();
    /// assert_eq!(info.max_group_size, 256);
    /// assert!(!info.extensions.contains(&"cl_khr_fp64"));
    /// ```
    pub fn info(&self) -> DeviceInfo {
        let device = self.emulation();
        DeviceInfo {
            name: device.device_name(),
            version: device.version(),
            compute_units: self.compute_units(),
            max_group_size: device.max_group_size,
            max_item_sizes: device.max_item_sizes().map(|size| size as usize),
            local_memory: device.local_memory as usize,
            global_memory: device.global_memory() as usize,
            max_allocation: device.max_allocation(),
            extensions: device.extensions().map(|(name, _)| name).collect(),
            features: device.language_features().collect(),
        }
    }
}

impl Kernel {
    /// Its parameters and its needs.
    ///
    /// ```
    /// let source = "kernel void k(global float4 *x) { local int tile[64]; tile[get_local_id(0)] = 1; *x = tile[0]; }";
    /// let info = lanecl::Device::new().build(source)?.kernel("k")?.info();
    /// assert_eq!((&info.parameters[0].type_name[..], info.local_memory), ("float4*", 256));
    /// # Ok::<(), lanecl::Error>(())
    /// ```
    pub fn info(&self) -> KernelInfo {
        let kernel = self.inner(Mode::Safe).expect("the program has this kernel");
        let facts = kernel.facts();
        let parameter = |arg: &rt::KernelArg| Parameter { name: arg.name.clone(), type_name: arg.type_name.clone() };
        KernelInfo {
            parameters: facts.info.args.iter().map(parameter).collect(),
            required_group_size: facts.info.required_group_size.map(|sizes| sizes.map(|size| size as usize)),
            max_group_size: self.program.device().emulation().kernel_group_size() as usize,
            sub_group_size: facts.sub_group_size as usize,
            local_memory: kernel.local_bytes() as usize,
            private_memory: kernel.private_bytes() as usize,
        }
    }
}
