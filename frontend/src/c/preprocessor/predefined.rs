//! The macros that every program starts with.

use std::borrow::Cow;

use lanecl_ir::abi::enqueue;

use crate::{Scalar, Standard, Unit};

/// What would follow `name` in its `#define`, if it is predefined.
pub fn definition(name: &str, unit: &Unit<'_>) -> Option<Cow<'static, str>> {
    let options = unit.options;
    let body: Cow<'static, str> = match name {
        "kernel_exec" | "__kernel_exec" => {
            let text = "(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(typen)))";
            return Some(text.into());
        }
        "ATOMIC_VAR_INIT" if options.standard >= Standard::Cl20 => return Some("(value) (value)".into()),
        "__OPENCL_VERSION__" => unit.device_version.to_string().into(),
        "__OPENCL_C_VERSION__" => options.standard.number().to_string().into(),
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => "1".into(),
        "__FINITE_MATH_ONLY__" => u8::from(options.finite_math_only).to_string().into(),
        _ if name.starts_with("__opencl_c_") && name != "__opencl_c_int64" && options.standard < Standard::Cl20 => {
            return None;
        }
        // Most of a program's own names end here.
        _ if name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.starts_with("cl") => return None,
        _ if unit.features.contains(&name) => "1".into(),
        _ if options.standard >= Standard::Cl20
            && let Some(body) = enqueue_constant(name).filter(|_| unit.accepts("__opencl_c_device_enqueue")) =>
        {
            body
        }
        _ => match name.split_once('_') {
            Some(("M", rest)) => math_constant(rest, unit)?.into(),
            Some(("CLK", rest)) => enumerant(rest, options.standard)?.into(),
            Some(("FLT", rest)) => float_limit(rest, 1)?.into(),
            Some(("HALF", rest)) if unit.has("cl_khr_fp16") => float_limit(rest, 0)?.into(),
            Some(("DBL", rest)) if unit.has("cl_khr_fp64") => float_limit(rest, 2)?.into(),
            _ => fixed(name, options.standard).map(Cow::from).or_else(|| clang_limit(name, unit).map(Cow::from))?,
        },
    };
    Some(format!(" {body}").into())
}

fn enqueue_constant(name: &str) -> Option<Cow<'static, str>> {
    let number = match name {
        "CLK_NULL_EVENT" => return Some("__builtin_astype(-1L, clk_event_t)".into()),
        "CLK_SUCCESS" | "CLK_NULL_QUEUE" | "CLK_ENQUEUE_FLAGS_NO_WAIT" | "CL_COMPLETE" => 0,
        "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" | "CLK_PROFILING_COMMAND_EXEC_TIME" | "CL_RUNNING" => 1,
        "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" | "CL_SUBMITTED" => 2,
        "CL_QUEUED" => 3,
        "CLK_OUT_OF_RESOURCES" => enqueue::OUT_OF_RESOURCES,
        "CLK_INVALID_ARG_SIZE" => enqueue::INVALID_ARG_SIZE,
        "CLK_INVALID_EVENT_WAIT_LIST" => enqueue::INVALID_EVENT_WAIT_LIST,
        "CLK_EVENT_ALLOCATION_FAILURE" => enqueue::EVENT_ALLOCATION_FAILURE,
        "CLK_ENQUEUE_FAILURE" => enqueue::ENQUEUE_FAILURE,
        "CLK_INVALID_QUEUE" => enqueue::INVALID_QUEUE,
        "CLK_INVALID_NDRANGE" => enqueue::INVALID_NDRANGE,
        "CLK_DEVICE_QUEUE_FULL" => enqueue::DEVICE_QUEUE_FULL,
        _ => return None,
    };
    Some(format!("({number})").into())
}

fn fixed(name: &str, standard: Standard) -> Option<&'static str> {
    Some(match name {
        "__ENDIAN_LITTLE__" | "__LITTLE_ENDIAN__" | "__LP64__" | "_LP64" | "__lanecl__" => "1",
        "__STDC__" | "__STDC_HOSTED__" => "1",
        "__ATOMIC_RELAXED" | "__FLT_EVAL_METHOD__" => "0",
        "__ATOMIC_CONSUME" => "1",
        "__ATOMIC_ACQUIRE" => "2",
        "__ATOMIC_RELEASE" => "3",
        "__ATOMIC_ACQ_REL" => "4",
        "__ATOMIC_SEQ_CST" => "5",
        "__OPENCL_MEMORY_SCOPE_WORK_ITEM" => "0",
        "__OPENCL_MEMORY_SCOPE_WORK_GROUP" => "1",
        "__OPENCL_MEMORY_SCOPE_DEVICE" => "2",
        "__OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES" => "3",
        "__OPENCL_MEMORY_SCOPE_SUB_GROUP" => "4",
        "__STDC_VERSION__" => "199901L",
        "__VERSION__" => "\"lanecl\"",
        "__ROUNDING_MODE__" => "rte",
        // Fixed, so that a build can be repeated. These are the values for a time that is not available.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "__TIMESTAMP__" => "\"Thu Jan  1 00:00:00 1970\"",
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "NULL" => "((void *)0)",
        "ATOMIC_FLAG_INIT" if standard >= Standard::Cl20 => "0",
        "CHAR_BIT" | "__CHAR_BIT__" | "__SIZEOF_POINTER__" | "__SIZEOF_DOUBLE__" => "8",
        "__SIZEOF_FLOAT__" => "4",
        "__POINTER_WIDTH__" => "64",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffff",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "MAXFLOAT" => "0x1.fffffep127f",
        "HUGE_VALF" | "INFINITY" => "__builtin_inff()",
        "HUGE_VAL" => "__builtin_inf()",
        "NAN" => "__builtin_nanf(\"\")",
        "__ORDER_LITTLE_ENDIAN__" | "__BYTE_ORDER__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        _ => return None,
    })
}

/// Clang's macros that describe a type, such as `__UINT32_TYPE__`, `__SIZEOF_INT__` and `__FLT_MAX__`.
fn clang_limit(name: &str, unit: &Unit<'_>) -> Option<String> {
    let name = name.strip_prefix("__")?.strip_suffix("__")?;
    match name.split_once('_')? {
        ("FLT" | "FLT16" | "DBL", "HAS_DENORM" | "HAS_INFINITY" | "HAS_QUIET_NAN") => return Some("1".into()),
        ("FLT", "DENORM_MIN") => return Some("0x1p-149f".into()),
        ("DBL", "DENORM_MIN") if unit.has("cl_khr_fp64") => return Some("0x1p-1074L".into()),
        ("FLT", rest) => return float_limit(rest, 1).map(Into::into),
        ("FLT16", rest) if unit.has("cl_khr_fp16") => return float_limit(rest, 0).map(Into::into),
        ("DBL", rest) if unit.has("cl_khr_fp64") => return float_limit(rest, 2).map(Into::into),
        ("SIZEOF", rest) => return Some(integer_named(rest.trim_end_matches("_T"))?.bytes().to_string()),
        _ => {}
    }
    let (ty, property) = name.rsplit_once('_')?;
    let scalar = integer_named(ty)?;
    let (bits, is_signed) = (8 * scalar.bytes(), scalar.is_signed());
    match property {
        "TYPE" if is_signed => Some(scalar.name().into()),
        "TYPE" => Some(format!("unsigned {}", scalar.signed_integer().name())),
        "WIDTH" => Some(bits.to_string()),
        "MAX" => {
            let suffix = [(bits >= 32 && !is_signed).then_some('U'), (bits == 64).then_some('L')];
            Some(format!(
                "{}{}",
                u64::MAX >> (64 - bits + u32::from(is_signed)),
                String::from_iter(suffix.iter().flatten())
            ))
        }
        _ => None,
    }
}

fn integer_named(name: &str) -> Option<Scalar> {
    use Scalar::{Char, Int, Long, Short, UChar, UInt, ULong, UShort};
    let signed_name = name.trim_start_matches('U').replace("_LEAST", "").replace("_FAST", "");
    let pair = match &*signed_name {
        "SIZE" => return Some(ULong),
        "SCHAR" | "INT8" => [Char, UChar],
        "SHRT" | "SHORT" | "INT16" => [Short, UShort],
        "INT" | "INT32" | "WCHAR" => [Int, UInt],
        "LONG" | "INT64" | "INTPTR" | "INTMAX" | "PTRDIFF" => [Long, ULong],
        _ => return None,
    };
    Some(pair[usize::from(name.starts_with('U'))])
}

/// `column` is 0 for half, 1 for float and 2 for double.
fn float_limit(name: &str, column: usize) -> Option<&'static str> {
    let row = match name {
        "DIG" => ["3", "6", "15"],
        "MANT_DIG" => ["11", "24", "53"],
        "MAX_10_EXP" => ["+4", "+38", "+308"],
        "MAX_EXP" => ["+16", "+128", "+1024"],
        "MIN_10_EXP" => ["-4", "-37", "-307"],
        "MIN_EXP" => ["-13", "-125", "-1021"],
        "RADIX" => ["2"; 3],
        "MAX" => ["0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023L"],
        "MIN" => ["0x1.0p-14h", "0x1.0p-126f", "0x1.0p-1022L"],
        "EPSILON" => ["0x1.0p-10h", "0x1.0p-23f", "0x1.0p-52L"],
        _ => return None,
    };
    Some(row[column])
}

fn math_constant(name: &str, unit: &Unit<'_>) -> Option<String> {
    use std::f64::consts;
    let (name, suffix) = match name.rsplit_once('_') {
        Some((name, "F")) => (name, "f"),
        Some((name, "H")) if unit.has("cl_khr_fp16") => (name, "h"),
        _ if unit.has("cl_khr_fp64") => (name, ""),
        _ => return None,
    };
    let value = match name {
        "E" => consts::E,
        "LOG2E" => consts::LOG2_E,
        "LOG10E" => consts::LOG10_E,
        "LN2" => consts::LN_2,
        "LN10" => consts::LN_10,
        "PI" => consts::PI,
        "PI_2" => consts::FRAC_PI_2,
        "PI_4" => consts::FRAC_PI_4,
        "1_PI" => consts::FRAC_1_PI,
        "2_PI" => consts::FRAC_2_PI,
        "2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "SQRT2" => consts::SQRT_2,
        "SQRT1_2" => consts::FRAC_1_SQRT_2,
        _ => return None,
    };
    Some(format!("{value}{suffix}"))
}

/// The `CLK_` constants. Samplers have SPIR's bits; channel orders and types have the host API's values.
fn enumerant(name: &str, standard: Standard) -> Option<&'static str> {
    Some(match name {
        "LOCAL_MEM_FENCE" => "1",
        "GLOBAL_MEM_FENCE" => "2",
        "IMAGE_MEM_FENCE" if standard >= Standard::Cl20 => "4",
        "NULL_RESERVE_ID" if standard >= Standard::Cl20 => "__builtin_astype(0L, reserve_id_t)",
        "NORMALIZED_COORDS_FALSE" | "ADDRESS_NONE" => "0",
        "NORMALIZED_COORDS_TRUE" => "1",
        "ADDRESS_CLAMP_TO_EDGE" => "2",
        "ADDRESS_CLAMP" => "4",
        "ADDRESS_REPEAT" => "6",
        "ADDRESS_MIRRORED_REPEAT" => "8",
        "FILTER_NEAREST" => "0x10",
        "FILTER_LINEAR" => "0x20",
        "R" => "0x10B0",
        "A" => "0x10B1",
        "RG" => "0x10B2",
        "RA" => "0x10B3",
        "RGB" => "0x10B4",
        "RGBA" => "0x10B5",
        "BGRA" => "0x10B6",
        "ARGB" => "0x10B7",
        "INTENSITY" => "0x10B8",
        "LUMINANCE" => "0x10B9",
        "Rx" => "0x10BA",
        "RGx" => "0x10BB",
        "RGBx" => "0x10BC",
        "DEPTH" => "0x10BD",
        "DEPTH_STENCIL" => "0x10BE",
        "sRGB" => "0x10BF",
        "sRGBx" => "0x10C0",
        "sRGBA" => "0x10C1",
        "sBGRA" => "0x10C2",
        "ABGR" => "0x10C3",
        "SNORM_INT8" => "0x10D0",
        "SNORM_INT16" => "0x10D1",
        "UNORM_INT8" => "0x10D2",
        "UNORM_INT16" => "0x10D3",
        "UNORM_SHORT_565" => "0x10D4",
        "UNORM_SHORT_555" => "0x10D5",
        "UNORM_INT_101010" => "0x10D6",
        "SIGNED_INT8" => "0x10D7",
        "SIGNED_INT16" => "0x10D8",
        "SIGNED_INT32" => "0x10D9",
        "UNSIGNED_INT8" => "0x10DA",
        "UNSIGNED_INT16" => "0x10DB",
        "UNSIGNED_INT32" => "0x10DC",
        "HALF_FLOAT" => "0x10DD",
        "FLOAT" => "0x10DE",
        "UNORM_INT24" => "0x10DF",
        "UNORM_INT_101010_2" => "0x10E0",
        "UNORM_INT10X6_EXT" => "0x10E1",
        "UNSIGNED_INT_RAW10_EXT" => "0x10E3",
        "UNSIGNED_INT_RAW12_EXT" => "0x10E4",
        "UNORM_INT_2_101010_EXT" => "0x10E5",
        "UNSIGNED_INT10X6_EXT" => "0x10E6",
        "UNSIGNED_INT12X4_EXT" => "0x10E7",
        "UNSIGNED_INT14X2_EXT" => "0x10E8",
        "UNORM_INT12X4_EXT" => "0x10E9",
        "UNORM_INT14X2_EXT" => "0x10EA",
        _ => return None,
    })
}
