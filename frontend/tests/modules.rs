//! What a module says beside its code: kernels' arguments, linkage, static data, hints and flags.

mod common;

use common::{FEATURES, library};
use lanecl_frontend::{Options, Unit, compile};
use lanecl_ir::{AccessQualifier, ArgKind, Binary, Function, ImageType, Linkage, Module, Op, Space, Unroll};

fn build_unit(source: &str, options: &str, whole_program: bool) -> Module {
    let options = Options::parse(options).unwrap();
    let outcome =
        compile(&Unit { features: &FEATURES, whole_program, ..Unit::new(source.as_bytes(), &options) }, library());
    let module = outcome.output.unwrap_or_else(|| panic!("{}", outcome.log));
    lanecl_ir::verify(&module).unwrap();
    module
}

fn build(source: &str) -> Module {
    build_unit(source, "-cl-std=CL3.0", true)
}

fn function<'a>(module: &'a Module, name: &str) -> &'a Function {
    &module.functions[module.find_function(name).unwrap()]
}

fn count(module: &Module, name: &str, op: &Op) -> usize {
    function(module, name).insts.values().filter(|inst| inst.op == *op).count()
}

#[test]
fn arguments_are_described_as_declared() {
    let module = build(
        "typedef struct { char c; double d; } pair; struct tag; enum e { A }; typedef global int *ints;
        kernel __attribute__((reqd_work_group_size(8, 2, 1))) __attribute__((vec_type_hint(unsigned int)))
        void k(global const unsigned int *restrict a, local volatile pair b[], constant struct tag *c, const float3 d,
               pair e, enum e f, write_only image2d_t g, sampler_t h, pipe uchar4 i, ints j) {}",
    );
    let kernel = function(&module, "k").kernel.as_ref().unwrap();
    assert_eq!(kernel.required_group_size, Some([8, 2, 1]));
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uint)");
    let described: Vec<_> = kernel.args.iter().map(|arg| (&*arg.name, &*arg.type_name, arg.kind)).collect();
    let expected = [
        ("a", "uint*", ArgKind::Pointer(Space::Global)),
        ("b", "pair*", ArgKind::Pointer(Space::Local)),
        ("c", "struct tag*", ArgKind::Pointer(Space::Constant)),
        ("d", "float3", ArgKind::Value { size: 16 }),
        ("e", "pair", ArgKind::Aggregate { size: 16, align: 8 }),
        ("f", "enum e", ArgKind::Value { size: 4 }),
        ("g", "image2d_t", ArgKind::Image(ImageType::Image2d)),
        ("h", "sampler_t", ArgKind::Sampler),
        ("i", "uchar4", ArgKind::Pipe),
        ("j", "ints", ArgKind::Pointer(Space::Global)),
    ];
    assert_eq!(described, expected);
    let qualifiers: Vec<_> =
        kernel.args[..4].iter().map(|arg| (arg.is_const, arg.is_restrict, arg.is_volatile)).collect();
    assert_eq!(qualifiers, [(true, true, false), (false, false, true), (true, false, false), (false, false, false)]);
    assert_eq!([kernel.args[6].access, kernel.args[8].access], [AccessQualifier::WriteOnly, AccessQualifier::ReadOnly]);
}

#[test]
fn a_whole_program_keeps_only_what_kernels_reach() {
    let source = "int unused() { return 1; } static int hidden() { return 2; } inline int shared() { return 3; }
        int missing(); kernel void k(global int *p) { if (0) missing(); *p = shared(); }";
    let names = |module: Module| module.functions.values().map(|f| (f.name.clone(), f.linkage)).collect::<Vec<_>>();
    let (kernel, shared) = (("k".to_owned(), Linkage::Export), ("shared".to_owned(), Linkage::Weak));
    assert_eq!(names(build(source)), [kernel.clone(), shared.clone()]);
    assert_eq!(names(build_unit(source, "", false)), [("unused".to_owned(), Linkage::Export), shared, kernel]);
}

#[test]
fn units_link_by_name() {
    let header = "const sampler_t s = CLK_FILTER_LINEAR; extern constant int table[]; int f(int);
        static int own() { return 1; } inline int both() { return own(); }";
    let mut module =
        build_unit(&format!("{header} kernel void k(global int *p) {{ *p = f(table[both()]); }}"), "", false);
    let other = format!("{header} constant int table[] = {{ 1, 2 }}; int f(int x) {{ return x + both(); }}");
    module.link(build_unit(&other, "", false)).unwrap();
    assert!(module.functions.values().all(|function| function.linkage != Linkage::Import));
    let table = module.globals.values().find(|global| global.name == "table").unwrap();
    assert_eq!((table.size, &table.bytes[..]), (8, &[1, 0, 0, 0, 2, 0, 0, 0][..]));
}

#[test]
fn static_data_holds_values_and_addresses() {
    let module = build(
        "global short a[4] = { [2] = 0x102, 3 };
        global struct { char name[3]; uchar2 v; global short *p; } b = { \"ab\", (uchar2)(1, 2) + (uchar)1,
            &a[1] + 2 };",
    );
    let [(a_id, a), (_, b)] = module.globals.iter().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(*a.bytes, [0, 0, 0, 0, 2, 1, 3, 0]);
    assert_eq!((b.size, &b.bytes[..6]), (16, &[b'a', b'b', 0, 0, 2, 3][..]));
    assert_eq!(b.addresses, [lanecl_ir::InitialAddress { offset: 8, target: a_id, addend: 6 }]);
}

#[test]
fn contraction_follows_the_pragma_and_stays_in_one_expression() {
    let module = build(
        "kernel void on(global float *p) { p[0] += p[1] * p[2]; p[3] = p[4] * p[5] - 1; }
        kernel void apart(global float *p) { float t = p[1] * p[2]; p[0] = t + p[3]; }
        kernel void inner(global float *p) { { _Pragma(\"OPENCL FP_CONTRACT OFF\") *p += *p * *p; } *p += *p * *p; }
        #pragma OPENCL FP_CONTRACT OFF
        kernel void off(global float *p) { p[0] += p[1] * p[2]; }",
    );
    assert_eq!(["on", "apart", "inner", "off"].map(|name| count(&module, name, &Op::MulAdd)), [2, 0, 1, 0]);
}

#[test]
fn only_signed_scalars_promise_not_to_wrap() {
    let module = build("kernel void k(int a, uint b, int4 c, long d) { a += a; b += b; c += c; d++; }");
    assert_eq!([Op::NoWrap(Binary::Add), Op::Binary(Binary::Add)].map(|op| count(&module, "k", &op)), [2, 2]);
}

#[test]
fn loops_keep_their_hints() {
    let module = build(
        "#define N 2
        kernel void k(int n) {
            #pragma unroll
            for (int i = 0; i < n; i++) {}
            #pragma unroll (N * 2)
            while (n) { do {} while (n); }
            __attribute__((opencl_unroll_hint(1))) do {} while (n);
            if (n) _Pragma(\"unroll 3\") for (;;) {}
        }",
    );
    let hints = function(&module, "k").blocks.values().map(|block| block.unroll).filter(|&hint| hint != Unroll::Auto);
    assert_eq!(hints.collect::<Vec<_>>(), [Unroll::Full, Unroll::By(4), Unroll::Never, Unroll::By(3)]);
}

#[test]
fn a_variable_ends_on_each_way_out_unless_a_jump_can_skip_its_start() {
    let module = build(
        "kernel void k(int n) { while (n) { int a[2]; a[n] = 0; if (n > 1) break; } }
        kernel void skipped(int n) { switch (n) { int a[2]; case 1: a[n] = 0; } }",
    );
    assert_eq!([Op::LifetimeStart, Op::LifetimeEnd].map(|op| count(&module, "k", &op)), [1, 2]);
    assert_eq!([Op::LifetimeStart, Op::LifetimeEnd].map(|op| count(&module, "skipped", &op)), [0, 0]);
}

#[test]
fn overloads_resolve_by_rank_and_widen_by_lane() {
    let callee = |arguments: &str| {
        let module = build(&format!("kernel void k(global uint *p, short s, float4 v) {{ {arguments}; }}"));
        let call = function(&module, "k").insts.values().find(|inst| inst.op.callee().is_some()).unwrap();
        format!("{} {}", module.functions[call.op.callee().unwrap()].name, call.ty)
    };
    assert_eq!(callee("max(s, s)"), "max.int.int i32");
    assert_eq!(callee("max(v, 0)"), "max.float.float f32x4");
    assert_eq!(callee("sqrt(2.0)"), "sqrt.double f64");
    assert_eq!(callee("isnan(v.x)"), "isnan.float i32");
    assert_eq!(callee("isnan(v.xy)"), "isnan.float.lanes i32x2");
    assert_eq!(callee("atomic_add(p, 1)"), "atomic_add.volatile_generic_uint_p.uint i32");
}

#[test]
fn an_access_has_its_place() {
    let module = build("kernel void k(global int *p) {\n#line 30 \"other.cl\"\n  p[1] = 2;\n}");
    let kernel = function(&module, "k");
    let store = kernel.insts.values().rfind(|inst| matches!(inst.op, Op::Store(_))).unwrap();
    let place = kernel.places[store.place];
    assert_eq!((&*module.files[place.file], place.line, place.column), ("other.cl", 30, 8));
}
