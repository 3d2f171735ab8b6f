//! Each instruction of the AVX-512 level, at each length and with each kind of operand, as `iced-x86` decodes it.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};
use lanecl_ir::{Cast, Type};

use super::opcodes::*;
use crate::codegen::x64::encode::{RSP, Rm, encode, encode_evex};
use crate::codegen::x64::opcodes::*;

const INTS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const GENERAL: &str = "AX CX DX BX SP BP SI DI 8 9 10 11 12 13 14 15";

/// An opcode, the digit in its `reg` field if it has one, and its mnemonic.
type Row = (Opcode, Option<u8>, String);

/// Those that exist at every length. A `-` in the names stands for a lane size that the machine lacks.
fn of_any_length() -> Vec<Row> {
    let families = [
        (VPACKSS, "- vpacksswb vpackssdw -"),
        (VPACKUS, "- vpackuswb vpackusdw -"),
        (VPADD, "vpaddb vpaddw vpaddd vpaddq"),
        (VPSUB, "vpsubb vpsubw vpsubd vpsubq"),
        (VPMULL, "- vpmullw vpmulld vpmullq"),
        (VPABS, "vpabsb vpabsw vpabsd vpabsq"),
        (VPMINS, "vpminsb vpminsw vpminsd vpminsq"),
        (VPMAXS, "vpmaxsb vpmaxsw vpmaxsd vpmaxsq"),
        (VPMINU, "vpminub vpminuw vpminud vpminuq"),
        (VPMAXU, "vpmaxub vpmaxuw vpmaxud vpmaxuq"),
        (VPCMPEQ, "vpcmpeqb vpcmpeqw vpcmpeqd vpcmpeqq"),
        (VPCMPGT, "vpcmpgtb vpcmpgtw vpcmpgtd vpcmpgtq"),
        (VPBROADCAST, "vpbroadcastb vpbroadcastw vpbroadcastd vpbroadcastq"),
        (VPMOVM2, "vpmovm2b vpmovm2w vpmovm2d vpmovm2q"),
        (VPMOV2M, "vpmovb2m vpmovw2m vpmovd2m vpmovq2m"),
        (VPCMP, "vpcmpb vpcmpw vpcmpd vpcmpq"),
        (VPCMPU, "vpcmpub vpcmpuw vpcmpud vpcmpuq"),
        (VPTESTM, "vptestmb vptestmw vptestmd vptestmq"),
        (VPTESTNM, "vptestnmb vptestnmw vptestnmd vptestnmq"),
        (VPBLENDM, "vpblendmb vpblendmw vpblendmd vpblendmq"),
        (VMOVDQU, "vmovdqu8 vmovdqu16 vmovdqu32 vmovdqu64"),
        (VMOVDQU_STORE, "vmovdqu8 vmovdqu16 vmovdqu32 vmovdqu64"),
        (VPERM, "vpermb vpermw - -"),
        (VPERMI2, "vpermi2b vpermi2w vpermi2d vpermi2q"),
    ];
    let mut rows = Vec::new();
    for (family, names) in families {
        let sizes = INTS.into_iter().zip(names.split(' ')).filter(|(_, name)| *name != "-");
        rows.extend(sizes.map(|(ty, name)| (family.of(ty), None, name.into())));
    }
    rows.extend(singles().into_iter().map(|(opcode, name)| (opcode, None, name.into())));
    rows.extend(shifts().into_iter().chain(conversions()).chain(float_arithmetic(true)));
    rows
}

fn singles() -> [(Opcode, &'static str); 32] {
    [
        (VMOVUPS, "vmovups"),
        (VMOVUPS_STORE, "vmovups"),
        (VMOVNTPS, "vmovntps"),
        (VMOVAPS, "vmovaps"),
        (VCVT_FLOAT.float(Type::F32.with_lanes(2)), "vcvtps2pd"),
        (VCVT_FLOAT.float(Type::F64.with_lanes(2)), "vcvtpd2ps"),
        (VCVTPH2PS, "vcvtph2ps"),
        (VCVTPS2PH, "vcvtps2ph"),
        (VPAND, "vpandd"),
        (VPANDN, "vpandnd"),
        (VPOR, "vpord"),
        (VPXOR, "vpxord"),
        (VPMULHW, "vpmulhw"),
        (VPMULHUW, "vpmulhuw"),
        (VPMULDQ, "vpmuldq"),
        (VPMULUDQ, "vpmuludq"),
        (VPMADDUBSW, "vpmaddubsw"),
        (VPMADDWD, "vpmaddwd"),
        (VPSADBW, "vpsadbw"),
        (VPSHUFB, "vpshufb"),
        (VPSHUFD, "vpshufd"),
        (VSHUFPS, "vshufps"),
        (VUNPCKLPS, "vunpcklps"),
        (VUNPCKLPS.plus(1), "vunpckhps"),
        (VPTERNLOG, "vpternlogd"),
        (VPLZCNT, "vplzcntd"),
        (VPLZCNT.w(true), "vplzcntq"),
        (VPROL_EACH, "vprolvd"),
        (VPROL_EACH.w(true), "vprolvq"),
        (VPGATHER, "vpgatherdd"),
        (VPGATHER.plus(1).w(true), "vpgatherqq"),
        (VPSCATTER, "vpscatterdd"),
    ]
}

fn shifts() -> Vec<Row> {
    let mut rows = Vec::new();
    for (digit, stem) in [(2, "vpsrl"), (4, "vpsra"), (6, "vpsll")] {
        for (ty, size) in INTS.into_iter().zip("bwdq".chars()).skip(1) {
            let by_constant = if (digit, size) == (4, 'q') { VPROL_IMM.w(true) } else { VPSHIFT_IMM.of(ty) };
            rows.push((by_constant, Some(digit), format!("{stem}{size}")));
            rows.extend(
                (size != 'w').then(|| (VPSHIFT_EACH.plus(digit / 2).sized(ty), None, format!("{stem}v{size}"))),
            );
        }
    }
    rows.extend([(VPROL_IMM, Some(1), "vprold".into()), (VPROL_IMM.w(true), Some(1), "vprolq".into())]);
    rows
}

fn conversions() -> Vec<Row> {
    let mut rows = Vec::new();
    for (offset, sizes) in (0..).zip(["bw", "bd", "bq", "wd", "wq", "dq"]) {
        rows.push((VPMOVSX.plus(offset), None, format!("vpmovsx{sizes}")));
        rows.push((VPMOVZX.plus(offset), None, format!("vpmovzx{sizes}")));
    }
    for (int, i) in [(Type::I32, "dq"), (Type::I64, "qq")] {
        for (float, f) in [(Type::F32, "ps"), (Type::F64, "pd")] {
            for (to_float, to_int, u) in [(Cast::SToF, Cast::FToS, ""), (Cast::UToF, Cast::FToU, "u")] {
                rows.push((conversion(to_float, int, float), None, format!("vcvt{u}{i}2{f}")));
                rows.push((conversion(to_int, float, int), None, format!("vcvtt{f}2{u}{i}")));
            }
        }
    }
    rows
}

fn float_arithmetic(packed: bool) -> Vec<Row> {
    let plain = [VSQRT, VADD, VMUL, VSUB, VMIN, VDIV, VMAX, VCMP]
        .into_iter()
        .zip("sqrt add mul sub min div max cmp".split(' '));
    let mut rows = Vec::new();
    for (lane, size) in [(Type::F32, 's'), (Type::F64, 'd')] {
        let (ty, end) = if packed { (lane.with_lanes(2), format!("p{size}")) } else { (lane, format!("s{size}")) };
        rows.extend(plain.clone().map(|(opcode, name)| (opcode.float(ty), None, format!("v{name}{end}"))));
        let form = u8::from(size == 'd') + 2 * u8::from(!packed);
        rows.push((VROUND.plus(form).quad(size == 'd'), None, format!("vrndscale{end}")));
        for (opcode, order) in [(VFMADD132, 132), (VFMADD213, 213), (VFMADD231, 231)] {
            let signs = [0, FUSED_SUBTRACT, FUSED_NEGATE, FUSED_SUBTRACT + FUSED_NEGATE];
            for (offset, name) in signs.into_iter().zip(["madd", "msub", "nmadd", "nmsub"]) {
                rows.push((opcode.plus(offset + u8::from(!packed)).sized(lane), None, format!("vf{name}{order}{end}")));
            }
        }
    }
    rows
}

fn of_one_length() -> Vec<Row> {
    let mut all = vec![
        (VMOVD, "vmovd"),
        (VMOVD.w(true), "vmovq"),
        (VMOVD_OUT, "vmovd"),
        (VMOVD_OUT.w(true), "vmovq"),
        (VCVTSI2.float(Type::F32).w(true), "vcvtsi2ss"),
        (VCVTT2SI.float(Type::F64).w(false), "vcvttsd2si"),
        (VPERM.of(Type::I32.with_lanes(8)), "vpermd"),
        (VPERM.of(Type::I64.with_lanes(8)), "vpermq"),
        (VINSERTI128, "vinserti32x4"),
        (VEXTRACTI128.holding(64), "vextracti32x4"),
        (VINSERTI64X4, "vinserti64x4"),
        (VEXTRACTI64X4, "vextracti64x4"),
        (KAND, "kandq"),
        (KANDN, "kandnq"),
        (KOR, "korq"),
        (KXNOR, "kxnorq"),
        (KXOR, "kxorq"),
        (KNOT, "knotq"),
        (KSHIFTR, "kshiftrq"),
        (KMOV, "kmovq"),
        (KMOV_STORE, "kmovq"),
        (KMOV_IN, "kmovq"),
    ];
    all.extend(KUNPCK.into_iter().zip(["kunpckbw", "kunpckwd", "kunpckdq"]));
    all.extend(KORTEST.into_iter().zip(["kortestb", "kortestw", "kortestd", "kortestq"]));
    all.extend(KMOV_OUT.into_iter().zip(["kmovb", "kmovw", "kmovd", "kmovq"]));
    all.extend(INTS.map(|ty| VPINSR.of(ty)).into_iter().zip(["vpinsrb", "vpinsrw", "vpinsrd", "vpinsrq"]));
    all.extend(INTS.map(|ty| VPEXTR.of(ty)).into_iter().zip(["vpextrb", "vpextrw", "vpextrd", "vpextrq"]));
    all.into_iter().map(|(opcode, name)| (opcode, None, name.into())).chain(float_arithmetic(false)).collect()
}

fn every_row() -> impl Iterator<Item = Row> {
    let at_each_length =
        |(opcode, digit, name): Row| [16, 32, 64].map(|bytes| (opcode.holding(bytes), digit, name.clone()));
    of_any_length().into_iter().flat_map(at_each_length).chain(of_one_length())
}

/// It must take all the bytes, and at most one more for an immediate.
fn decode(opcode: Opcode, [reg, vvvv, mask]: [u8; 3], rm: Rm) -> Option<Instruction> {
    let mut code = Vec::new();
    match opcode.encoding {
        Encoding::Vector => encode_evex(&mut code, opcode, [reg, vvvv, mask], rm),
        _ => encode(&mut code, opcode, reg, vvvv, rm),
    }
    code.push(0);
    let inst = Decoder::new(64, &code, DecoderOptions::NONE).decode();
    let immediates = inst.op_kinds().filter(|&kind| kind == OpKind::Immediate8).count();
    (!inst.is_invalid()).then(|| assert_eq!(inst.len() - immediates, code.len() - 1, "{code:x?}")).map(|()| inst)
}

/// A register's number, and how many its class has.
fn number(register: Register) -> (u8, u8) {
    let name = format!("{register:?}");
    match name.split_once("MM").or(name.split_once('K')) {
        Some((_, digits)) => (digits.parse().unwrap(), if name.contains('K') { 8 } else { 32 }),
        None => (GENERAL.split(' ').position(|end| name[1..].starts_with(end)).unwrap() as u8, 16),
    }
}

fn registers(inst: &Instruction) -> Vec<(u8, u8)> {
    let operands = (0..inst.op_count()).filter(|&at| inst.op_kind(at) == OpKind::Register);
    operands.map(|at| number(inst.op_register(at))).collect()
}

fn mnemonic(inst: &Instruction) -> String {
    format!("{:?}", inst.mnemonic()).to_lowercase()
}

#[test]
fn each_field_names_each_register() {
    for (opcode, digit, name) in every_row() {
        // An unused `vvvv` must be 0, so that tells the fields apart.
        let fields = [digit.unwrap_or(1), 0, 3];
        let with = |[reg, vvvv, rm]: [u8; 3]| decode(opcode, [reg, vvvv, 0], Rm::Reg(rm));
        let Some(first) = with(fields) else {
            assert!(
                ["gather", "scatter", "movnt"].iter().any(|it| name.contains(it)) || opcode == KMOV_STORE,
                "{name}"
            );
            continue;
        };
        for (operand, (usual, count)) in registers(&first).into_iter().enumerate() {
            for other in 0..count {
                let inst = with(fields.map(|field| if field == usual { other } else { field })).expect(&name);
                let mut expected = registers(&first);
                expected[operand].0 = other;
                assert_eq!((mnemonic(&inst), registers(&inst)), (name.clone(), expected));
            }
        }
    }
}

#[test]
fn each_address_is_the_one_asked_for() {
    for (opcode, digit, name) in every_row() {
        let has_vector_index = name.contains("gather") || name.contains("scatter");
        let has_only_registers = name.contains("movm2") || name.ends_with("2m") || name.starts_with('k');
        if has_only_registers && ![KMOV, KMOV_STORE].contains(&opcode) {
            continue;
        }
        let offsets = [0, 1, -8, 16, 64, 127, 128, -128, 64 * 127, 64 * 128, -64 * 128, i32::MIN];
        for (step, offset) in (0..36u8).zip(offsets.into_iter().cycle()) {
            let index = (step * 7 % if has_vector_index { 32 } else { 16 }, step / 4 % 4);
            let index = Some(index).filter(|&(index, _)| has_vector_index || index != RSP && step % 5 > 0);
            // A gather's result is not its index.
            let fields = [digit.unwrap_or((step * 7 + 1) % 8), 0, has_vector_index.into()];
            let inst = decode(opcode, fields, Rm::Memory { base: step % 16, index, offset }).expect(&name);
            let found_index = (inst.memory_index() != Register::None)
                .then(|| (number(inst.memory_index()).0, inst.memory_index_scale().ilog2() as u8));
            let found =
                (mnemonic(&inst), number(inst.memory_base()).0, found_index, inst.memory_displacement64() as i32);
            assert_eq!(found, (name.clone(), step % 16, index, offset));
        }
    }
}

#[test]
fn lengths_masks_and_broadcasts_are_as_asked_for() {
    for (bytes, class) in [(16, "XMM"), (32, "YMM"), (64, "ZMM")] {
        for (mask, zeroing, broadcasts) in (1..8).map(|mask| (mask, mask & 1 > 0, mask & 2 > 0)) {
            let opcode = Opcode { zeroing, broadcasts, ..VPADD.of(Type::I32).holding(bytes) };
            let inst = decode(opcode, [20, 21, mask], Rm::at(RSP, 64)).unwrap();
            assert_eq!(format!("{:?} {:?}", inst.op0_register(), inst.op_mask()), format!("{class}20 K{mask}"));
            assert_eq!(
                (inst.zeroing_masking(), inst.is_broadcast(), inst.memory_displacement64()),
                (zeroing, broadcasts, 64)
            );
        }
    }
}
