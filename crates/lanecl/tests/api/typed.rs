//! What `include_kernels!` writes.

use lanecl::vector::Half2;
use lanecl::{Device, Local, f16};

mod shapes {
    /// A kernel has a parameter of this name.
    pub const N: i32 = 1;
    lanecl::include_kernels!("kernels/shapes.cl", options = "-I kernels/include");
}
use shapes::{Kernels, Nested, Padded, Tight, Wide};

#[test]
fn each_member_is_where_the_kernel_has_it() -> lanecl::Result<()> {
    let given = Padded { tag: -3, weight: 0.25, ids: [[1, 2], [3, 4], [5, 6]], ..Default::default() };
    let (mut nested, mut tight, mut wide) = ([Nested::default()], [Tight::default()], [Wide::default(); 2]);
    Kernels::new(&Device::new())?.fill(1, &mut nested, &mut tight, &mut wide, given).run()?;

    let mut expected = Nested { flag: 1, pair: Half2::new([0.5, 2.0].map(f16::from_f32)), ..Default::default() };
    expected.inner[1] = given;
    expected.either.set_bits(1f32.to_bits());
    assert_eq!((nested, nested[0].either.real()), ([expected], 1.0));
    assert_eq!(tight, [Tight { first: 0, vector: [1, 2, 3, 4], whole: given, last: -1 }]);
    assert_eq!((wide[1].type_, wide[1].self_, wide[1].unnamed.x), (7, 8, 9));
    // By C's rules.
    assert_eq!([size_of::<Padded>(), size_of::<Nested>(), size_of::<Tight>(), size_of::<Wide>()], [32, 88, 51, 64]);
    assert_eq!([align_of::<Padded>(), align_of::<Tight>(), align_of::<Wide>()], [8, 1, 64]);
    Ok(())
}

#[test]
fn each_kind_of_parameter_has_its_type() -> lanecl::Result<()> {
    let (mut rows, mut byte) = ([[0.0f32; 4]; 2], [0u8]);
    let kernels = Kernels::new(&Device::checked())?;
    kernels
        .new_(1, &mut rows, &[f16::from_f32(2.0)], Local(2), [1.0, 2.0, 3.0, 4.0], lanecl::Arg::from(&mut byte))
        .run()?;
    assert_eq!((rows[1], byte), ([7.0, 9.0, 11.0, 13.0], [1]));
    Ok(())
}

#[test]
fn a_finding_names_the_file() -> lanecl::Result<()> {
    let findings = Kernels::new(&Device::new())?.overrun(1, &mut [0], shapes::N).findings()?;
    assert!(findings[0].location.file.ends_with("shapes.cl") && findings[0].location.line == 20, "{findings:?}");
    Ok(())
}
