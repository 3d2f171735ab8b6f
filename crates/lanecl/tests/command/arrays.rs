//! `lanecl run` takes a NumPy array only if the kernel would read it as NumPy does.

use crate::files::Folder;

const TYPES: &str = "typedef struct { char tag; int value; } Item;
    typedef struct { float x, y; } Point;
    typedef struct { Point ends[2]; union { int i; float f; } any; short codes[2]; } Line;
    typedef struct { float3 at; float mass; } Body;";

/// Gives what was printed, or the error.
fn run(parameter: &str, descr: &str, shape: &str, bytes: usize) -> Result<String, String> {
    let folder = Folder::with(&[("k.cl", &format!("{TYPES} kernel void k({parameter} x) {{}}"))]);
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}), }}\n");
    let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &vec![0xff; bytes]];
    std::fs::write(folder.0.path().join("x.npy"), file.concat()).unwrap();
    let [out, err] = folder.run("lanecl run k.cl --global 1 x=x.npy; test $? = 2 && echo refused || true", 0);
    if out == "refused\n" { Err(err) } else { Ok(out) }
}

#[test]
fn arrays_that_fit_are_taken() {
    assert_eq!(run("global uint *", "'<u4'", "1,", 4).unwrap(), "x = [4294967295]\n");
    for (parameter, descr, shape, bytes) in [
        ("global char *", "'|b1'", "2,", 2),
        ("global bool *", "'|b1'", "2,", 2),
        ("global void *", "'<f8'", "2,", 16),
        ("global float2 *", "'<c8'", "3,", 24),
        ("global Point *", "'<c8'", "3,", 24),
        ("global Point *", "'<f4'", "3, 2", 24),
        ("global float3 *", "'<f4'", "3, 4", 48),
        ("global float3 *", "'<f4'", "8,", 32),
        ("global float16 *", "'<f4'", "1, 4, 4", 64),
        ("global int2 *", "[(('x', 's0'), '<i4'), (('y', 's1'), '<i4')]", "1,", 8),
        ("Item", "[('tag', '|i1'), ('', '|V3'), ('value', '<i4')]", "", 8),
        ("global Item *", "[('a', '|S1'), ('pad', '|u1', (3,)), ('b', '<i4')]", "2,", 16),
        ("global Line *", "[('ends', '<f4', (2, 2)), ('any', '<u4'), ('codes', '<i2', (2,))]", "1,", 24),
        ("global Body *", "[('at', '<f4', (3,)), ('', '|V4'), ('mass', '<f4'), ('', '|V12')]", "1,", 32),
    ] {
        let printed = run(parameter, descr, shape, bytes).unwrap_or_else(|error| panic!("{error}"));
        assert!(printed.starts_with("x = [") || !parameter.ends_with('*'), "{parameter} {descr}");
    }
}

#[test]
fn arrays_that_would_be_misread_are_refused() {
    for (parameter, descr, shape, bytes, reason) in [
        ("global char *", "'|u1'", "1,", 1, "it holds uchar, not char"),
        ("uint", "'<i4'", "", 4, "it holds int, not uint"),
        ("global int *", "'|b1'", "4,", 4, "not int"),
        ("global bool *", "'<i4'", "4,", 16, "an element has 1 bytes"),
        ("global float2 *", "'<c16'", "1,", 16, "it holds double, not float"),
        ("global float3 *", "'<f4'", "4, 3", 48, "(N, 4), not [4, 3]"),
        ("global float3 *", "'<f4'", "12,", 48, "with its padding"),
        ("global float4 *", "'<f4'", "4, 3", 48, "(N, 4)"),
        ("global float2 *", "'<f4'", "2, 3", 24, "(N, 2)"),
        ("global Point *", "'<f8'", "2,", 16, "not float, for the member 'x'"),
        ("global Body *", "'<f4'", "4, 4", 64, "(N, 8)"),
        ("global Item *", "[('tag', '|i1'), ('value', '<i4')]", "8,", 40, "have 5 bytes, and the kernel's type has 8"),
        ("global Item *", "[('tag', '|i1'), ('value', '<i4'), ('', '|V3')]", "1,", 8, "no int at offset 4"),
        ("global Item *", "[('tag', '|i1'), ('', '|V3'), ('value', '<f4')]", "1,", 8, "'value' holds float, not int"),
        ("global Point *", "[('y', '<f4'), ('x', '<f4')]", "1,", 8, "'y' is where the struct has 'x'"),
        ("global float *", "[('a', '<f4'), ('b', '<i4')]", "1,", 8, "'b' holds int, not float"),
    ] {
        let error = run(parameter, descr, shape, bytes).expect_err(reason);
        assert!(error.contains("cannot use x.npy") && error.contains(reason), "{error}");
    }
}
