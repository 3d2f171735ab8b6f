//! Sources and options as people really save and type them build as the clean ones do.

use lanecl_runtime::*;

const CLEAN: &str = "\
#define TWICE(x) \\
    ((x) + (x))
// comment
kernel void k(global int *x) {
    *x = TWICE(__LINE__) /* comment */ + sizeof \"a\\
b\";
}
";

fn build(source: &[u8], options: &str) -> Result<Program> {
    let program = Program::from_source(Context::new(), source);
    program.build(options).map(|()| program)
}

fn result(program: &Program) -> i32 {
    let (kernel, context) = (Kernel::new(program, "k").unwrap(), program.context());
    let (x, queue) = (
        Memory::zeroed(context.clone(), 4).unwrap(),
        Queue::new(context.clone(), Device::root(), QueueMode::default()),
    );
    kernel.set_argument(0, Argument::Memory(&x)).unwrap();
    // SAFETY: each kernel here writes one `int`, which is read once it has ended.
    unsafe {
        let launch = kernel.launch(&queue, Grid { offset: None, global: &[1], local: None }).unwrap();
        queue.enqueue(launch, &[]).unwrap().wait().unwrap();
        x.start().cast::<i32>().read()
    }
}

#[test]
fn line_ends_marks_and_encodings_of_comments_change_nothing() {
    let in_latin_1 = |text: String| Vec::from_iter(text.chars().map(|c| c as u8));
    let forms = [
        CLEAN.into(),
        format!("\u{feff}{CLEAN}").into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace("\\\n", "\\ \r\n").into(),
        CLEAN.trim_end().into(),
        format!("{CLEAN}// no end").into(),
        format!("{CLEAN}\0").into(),
        CLEAN.replace("comment", "größe → ∞").into(),
        in_latin_1(CLEAN.replace("comment", "größe ÿ")),
        CLEAN.replace("    ", "\t\u{a0}").into(),
    ];
    for form in forms {
        let program = build(&form, "-Werror").unwrap();
        let reloaded = Program::from_binary(Context::new(), &program.binary().unwrap()).unwrap();
        reloaded.build("").unwrap();
        assert_eq!([result(&program), result(&reloaded)], [5 + 5 + 3; 2], "{}", form.escape_ascii());
    }
}

#[test]
fn utf16_is_named_in_a_source_and_in_a_header() {
    let folder = tempfile::tempdir().unwrap();
    for text in [CLEAN.into(), format!("\u{feff}{CLEAN}")] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes = Vec::from_iter(text.encode_utf16().flat_map(order));
            std::fs::write(folder.path().join("wide.h"), &bytes).unwrap();
            for source in [&bytes[..], b"#include \"wide.h\""] {
                let error = build(source, &format!("-I {}", folder.path().display())).err().unwrap();
                assert_eq!(error.code(), Code::BuildProgramFailure);
                assert!(error.message().contains("UTF-16"), "{error}");
            }
        }
    }
}

#[test]
fn a_directory_may_have_spaces_and_quotes() {
    let folder = tempfile::tempdir().unwrap();
    for (name, spellings) in
        [("a b", &["-I \"@\"", "-I\"@\"", "\"-I@\"", "-I '@'", "-I'@'"][..]), ("it's", &["-I @", "-I \"@\""])]
    {
        let directory = folder.path().join(name);
        std::fs::create_dir(&directory).unwrap();
        std::fs::write(directory.join("value.h"), "\u{feff}#define VALUE 7\r\n").unwrap();
        let path = directory.display().to_string();
        let spelled = spellings.iter().map(|spelling| spelling.replace('@', &path));
        for options in spelled.chain([format!("-I {}", path.replace(' ', "\\ "))]) {
            let program = build(b"#include <value.h>\nkernel void k(global int *x) { *x = VALUE; }", &options).unwrap();
            assert_eq!(result(&program), 7, "{options}");
        }
    }
}

#[test]
fn a_macro_may_be_defined_in_each_spelling() {
    let spellings = [
        ("-DA", 1),
        ("-D A", 1),
        ("-DA=2", 2),
        ("  -D\tA=2\r\n", 2),
        ("-D A=", 0),
        ("-D \"A=3 * 4\"", 12),
        ("-DA=\"3 * 4\"", 12),
        ("-D A='a'", 97),
        ("-D A=sizeof(\\\"abc\\\")", 4),
        ("-D F(x,y)=x*y -D A=F(3,5)", 15),
        ("-DA=1 -UA -DA=6", 6),
    ];
    for (options, value) in spellings {
        assert_eq!(
            result(&build(b"kernel void k(global int *x) { *x = A + 0; }", options).unwrap()),
            value,
            "{options}"
        );
    }
}

#[test]
fn another_vendors_option_gets_a_warning_and_an_unknown_one_an_error() {
    let program = build(CLEAN.as_bytes(), "-cl-nv-verbose -Werror -cl-nv-maxrregcount=32").unwrap();
    assert_eq!(program.build_info().log.matches("warning: option '-cl-nv-").count(), 2);
    assert_eq!(build(CLEAN.as_bytes(), "-w -cl-nv-verbose").unwrap().build_info().log, "");
    assert_eq!(build(CLEAN.as_bytes(), "-cl-verbose").err().unwrap().code(), Code::InvalidBuildOptions);
}
