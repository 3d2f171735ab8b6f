//! What a program is built from.

use std::sync::Arc;

use lanecl_runtime as rt;

use crate::Pod;

/// What [`Device::build`](crate::Device::build) takes, with its options. A string converts to one, as OpenCL C.
///
/// ```
/// use lanecl::{Device, Source, args};
///
/// let source = Source::c("kernel void set(global int *x) { *x = N; }").options("-cl-std=CL3.0 -D N=16");
/// let mut x = [0];
/// Device::new().build(source)?.kernel("set")?.launch(1, args![&mut x])?;
/// assert_eq!(x, [16]);
/// # Ok::<(), lanecl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Source<'a> {
    code: Code<'a>,
    options: String,
    constants: Vec<(u32, Vec<u8>)>,
    headers: Vec<rt::Header<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Code<'a> {
    C { text: &'a [u8], file: Option<&'a str> },
    Spirv(&'a [u8]),
    Binary(&'a [u8]),
}

impl<'a> Source<'a> {
    fn new(code: Code<'a>) -> Self {
        Self { code, options: String::new(), constants: Vec::new(), headers: Vec::new() }
    }

    /// OpenCL C. Errors and findings name it `<source>`.
    pub fn c(text: &'a str) -> Self {
        Self::new(Code::C { text: text.as_bytes(), file: None })
    }

    /// OpenCL C that came from `file`, which is the name that errors and findings give. The file is not opened.
    ///
    /// ```
    /// use lanecl::{Device, Source};
    ///
    /// let error = Device::new().build(Source::c_named("src/blur.cl", "kernel void blur() { oops; }")).unwrap_err();
    /// assert!(error.to_string().contains("src/blur.cl:1:22: error: "));
    /// ```
    pub fn c_named(file: &'a str, text: &'a str) -> Self {
        Self::c_bytes(file, text.as_bytes())
    }

    /// The same for a file in any encoding that keeps ASCII, such as one with Latin-1 in its comments.
    pub fn c_bytes(file: &'a str, text: &'a [u8]) -> Self {
        Self::new(Code::C { text, file: Some(file) })
    }

    /// A SPIR-V module.
    ///
    /// ```
    /// use lanecl::{Device, Source, args};
    ///
    /// // Its kernel multiplies each element by specialisation constant 7.
    /// let module = std::fs::read("tests/scale.spv")?;
    /// let mut x = [1, 2, 3];
    /// Device::new().build(Source::spirv(&module).constant(7, 10))?.kernel("scale")?.launch(3, args![&mut x])?;
    /// assert_eq!(x, [10, 20, 30]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn spirv(module: &'a [u8]) -> Self {
        Self::new(Code::Spirv(module))
    }

    /// What [`Program::binary`](crate::Program::binary) gave, on any machine, in this release or an earlier one.
    pub fn binary(binary: &'a [u8]) -> Self {
        Self::new(Code::Binary(binary))
    }

    /// Adds options of `clBuildProgram`, such as `-cl-std=CL3.0 -D N=16 -I kernels`.
    pub fn options(mut self, options: &str) -> Self {
        if !self.options.is_empty() {
            self.options.push(' ');
        }
        self.options.push_str(options);
        self
    }

    /// Sets a specialisation constant of a SPIR-V module. A Boolean is a `u8`. The build fails if the module has no
    /// constant of this id and size.
    pub fn constant<T: Pod>(mut self, id: u32, value: T) -> Self {
        self.constants.push((id, bytemuck::bytes_of(&value).into()));
        self
    }

    /// Adds a header that `#include` finds by this name, before any file.
    pub fn header(mut self, name: &'a str, text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.headers.push(rt::Header { name, source: text.as_ref() });
        self
    }

    pub(crate) fn build(&self, context: Arc<rt::Context>, config: rt::Config) -> rt::Result<rt::Program> {
        let program = self.program(context)?;
        program.build_with_headers(&self.options, config, &self.headers).map(|()| program)
    }

    pub(crate) fn compile(&self, context: Arc<rt::Context>, config: rt::Config) -> rt::Result<rt::Program> {
        let program = self.program(context)?;
        program.compile_with(&self.options, config, &self.headers).map(|()| program)
    }

    fn program(&self, context: Arc<rt::Context>) -> rt::Result<rt::Program> {
        let program = match self.code {
            Code::C { text, file: None } => rt::Program::from_source(context, text),
            Code::C { text, file: Some(file) } => rt::Program::from_source(context, &rt::named_source(file, text)),
            Code::Spirv(module) => rt::Program::from_il(context, module)?,
            Code::Binary(binary) => rt::Program::from_binary(context, binary)?,
        };
        self.constants.iter().try_for_each(|(id, value)| program.specialize(*id, value)).map(|()| program)
    }
}

impl<'a> From<&'a str> for Source<'a> {
    fn from(text: &'a str) -> Self {
        Self::c(text)
    }
}

impl<'a> From<&'a String> for Source<'a> {
    fn from(text: &'a String) -> Self {
        Self::c(text)
    }
}
