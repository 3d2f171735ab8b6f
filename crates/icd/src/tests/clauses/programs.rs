//! Making, building and linking programs.

use super::*;

const SOURCE: &str = "kernel void k() {}";

#[test]
fn a_program_needs_its_text_or_its_bytes() {
    let Fixture { context, device, .. } = Fixture::new();
    let (junk, devices, foreign) = (bytes_of(&[7u8; 8]), In(&device), In(&Raw::NULL));
    gives! {
        InvalidValue => create!(clCreateProgramWithSource(context, 0, none(), none()));
        InvalidValue => create!(clCreateProgramWithSource(context, 1, In(&Text(null())), none()));
        InvalidValue => create!(clCreateProgramWithBinary(context, 0, none(), In(&8), In(&junk), nowhere()));
        InvalidValue => create!(clCreateProgramWithBinary(context, 1, devices, In(&0), In(&junk), nowhere()));
        InvalidDevice => create!(clCreateProgramWithBinary(context, 1, foreign, In(&8), In(&junk), nowhere()));
        InvalidBinary => create!(clCreateProgramWithBinary(context, 1, devices, In(&8), In(&junk), nowhere()));
        InvalidValue => create!(clCreateProgramWithIL(context, none(), 0));
        InvalidValue => create!(clCreateProgramWithIL(context, junk, 8));
    }
}

#[test]
fn builds_and_links_check_their_arguments_and_their_programs_state() {
    let (fixture, (_, data)) = (Fixture::new(), note());
    let (context, program, broken) = (fixture.context, fixture.source(SOURCE), fixture.source("kernel ("));
    let [empty, nonsense, k, other] = [c"", c"-nonsense", c"k", c"other"].map(|text| Text(text.as_ptr()));
    gives! {
        InvalidProgramExecutable => create!(clCreateKernel(program, k));
        InvalidProgramExecutable => try_query!(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS));
        InvalidValue => try_query!(clGetProgramInfo(program, 0));
        InvalidValue => try_query!(clGetProgramBuildInfo(program, fixture.device, 0));
        InvalidDevice => try_query!(clGetProgramBuildInfo(program, Raw::NULL, CL_PROGRAM_BUILD_LOG));
        InvalidProgram => clSetProgramSpecializationConstant(program, 0, 4, bytes_of(&0));
        InvalidValue => clBuildProgram(program, 1, none(), empty, None, NO_DATA);
        InvalidValue => clBuildProgram(program, 0, none(), empty, None, data);
        InvalidDevice => clBuildProgram(program, 1, In(&Raw::NULL), empty, None, NO_DATA);
        InvalidBuildOptions => clBuildProgram(program, 0, none(), nonsense, None, NO_DATA);
        BuildProgramFailure => clBuildProgram(broken, 0, none(), empty, None, NO_DATA);
        InvalidValue => clCompileProgram(program, 0, none(), empty, 1, none(), none(), None, NO_DATA);
        InvalidCompilerOptions => clCompileProgram(program, 0, none(), nonsense, 0, none(), none(), None, NO_DATA);
        CompileProgramFailure => clCompileProgram(broken, 0, none(), empty, 0, none(), none(), None, NO_DATA);
        Ok => clCompileProgram(program, 0, none(), empty, 0, none(), none(), None, NO_DATA);
        InvalidValue => create!(clLinkProgram(context, 0, none(), empty, 0, none(), None, NO_DATA));
        InvalidLinkerOptions => create!(clLinkProgram(context, 0, none(), nonsense, 1, In(&program), None, NO_DATA));
        InvalidOperation => create!(clLinkProgram(context, 0, none(), empty, 2, list(&[program, broken]), None, NO_DATA));
    }
    let linked = create!(clLinkProgram(context, 0, none(), empty, 1, In(&program), None, NO_DATA)).unwrap();
    let kernel = create!(clCreateKernel(linked, k)).unwrap();
    gives! {
        InvalidKernelName => create!(clCreateKernel(linked, other));
        InvalidValue => create!(clCreateKernel(linked, Text(null())));
        InvalidValue => try_query!(clGetKernelInfo(kernel, 0));
    }
}
