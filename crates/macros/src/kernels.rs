//! The type `Kernels`, with a typed method for each kernel.

use heck::ToSnakeCase;
use lanecl_frontend::Space;
use lanecl_frontend::outline::{Kernel, Layout, Param, ParamKind};

use crate::file::{File, included};
use crate::names::Names;
use crate::records::{ALLOW, Types};

pub fn definition(file: &File, types: &Types) -> String {
    let (File { name, options, .. }, kernels) = (file, &file.interface.kernels);
    let headers: String = file.headers.iter().map(|name| format!(".header({name:?}, {})", included(name))).collect();
    let lookups: String = kernels.iter().map(|kernel| format!("program.kernel({:?})?,", kernel.name)).collect();
    let mut taken = Names::new(&["new", "program"]);
    let methods: String =
        kernels.iter().enumerate().map(|(index, it)| method(index, it, &taken.claim(&it.name), types)).collect();
    format!(
        "#[doc = {doc:?}] {ALLOW} #[derive(Clone, Debug)]
        pub struct Kernels {{ program: ::lanecl::Program, kernels: [::lanecl::Kernel; {count}] }}

        {ALLOW} impl Kernels {{
            #[doc = \"Builds the kernels for a device. That can fail if it is like a GPU that lacks what they use.\"]
            pub fn new(device: &::lanecl::Device) -> ::lanecl::Result<Self> {{
                let source = ::lanecl::Source::c_bytes({name:?}, {source}).options({options:?}){headers};
                let program = device.build(source)?;
                ::core::result::Result::Ok(Self {{ kernels: [{lookups}], program }})
            }}

            #[doc = \"The program that has them.\"]
            pub fn program(&self) -> &::lanecl::Program {{ &self.program }}

            {methods}
        }}",
        doc = format!("The kernels of `{name}`."),
        count = kernels.len(),
        source = included(name),
    )
}

fn method(index: usize, kernel: &Kernel, name: &str, types: &Types) -> String {
    // A parameter with the name of one of the user's constants, such as `N`, would be read as a pattern.
    let mut taken = Names::new(&[]);
    let names = Vec::from_iter(kernel.params.iter().map(|param| taken.claim(&param.name.to_snake_case())));
    let range = taken.claim("range");
    let (mut params, mut args) = (String::new(), String::new());
    for (param, name) in kernel.params.iter().zip(names) {
        let (ty, arg) = parameter(param, &name, types);
        params += &format!("{name}: {ty},");
        args += &format!("{arg},");
    }
    let declared = Vec::from_iter(kernel.params.iter().map(|param| format!("{} {}", param.type_name, param.name)));
    format!(
        "#[doc = {doc:?}]
        pub fn {name}<'a, const DIMENSIONS: usize>(
            &self, {range}: impl ::core::convert::Into<::lanecl::Range<DIMENSIONS>>, {params}
        ) -> ::lanecl::Command<'a> {{
            self.kernels[{index}].command({range}, [{args}])
        }}",
        doc = format!("A launch of `{}({})`.", kernel.name, declared.join(", ")),
    )
}

/// Its type in Rust, and the expression that makes an `Arg` of it.
fn parameter(param: &Param, name: &str, types: &Types) -> (String, String) {
    const INTO: &str = "::core::convert::Into";
    let converted = format!("{INTO}::<::lanecl::Arg<'a>>::into({name})");
    match &param.kind {
        ParamKind::Value(vector @ Layout::Number(_, 2..)) => {
            let ty = types.name(vector);
            (format!("impl {INTO}<{ty}>"), format!("::lanecl::Arg::value({INTO}::<{ty}>::into({name}))"))
        }
        ParamKind::Value(layout) => (types.name(layout), format!("::lanecl::Arg::value({name})")),
        ParamKind::Pointer { space: Space::Local, target: Some(layout), .. } => {
            let (element, count) = innermost(layout);
            let arg = format!("::lanecl::Arg::local::<{}>({name}.0.saturating_mul({count}))", types.name(element));
            ("::lanecl::Local".into(), arg)
        }
        ParamKind::Pointer { is_read_only, target: Some(layout), .. } => {
            let role = if *is_read_only { "Input" } else { "Output" };
            (format!("impl ::lanecl::{role}<'a, {}>", types.name(innermost(layout).0)), converted)
        }
        ParamKind::Pointer { .. } | ParamKind::Queue => (format!("impl {INTO}<::lanecl::Arg<'a>>"), converted),
        ParamKind::Pipe(layout) => (format!("&::lanecl::Pipe<{}>", types.name(layout)), converted),
        ParamKind::Image => ("&::lanecl::Image<impl ::lanecl::Pod>".into(), converted),
        ParamKind::Sampler => ("::lanecl::Sampler".into(), converted),
    }
}

/// A pointer to arrays takes their elements. Also gives how many of those make one array.
fn innermost(layout: &Layout) -> (&Layout, u64) {
    let Layout::Array(element, length) = layout else { return (layout, 1) };
    let (inner, count) = innermost(element);
    (inner, count * length)
}
