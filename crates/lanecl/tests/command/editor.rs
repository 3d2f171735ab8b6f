//! `lanecl lsp`.

use std::io::{BufReader, Cursor};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::LANECL;

const HEADER: &str = "#define SCALE 3\ntypedef struct { float mass; } body;\nfloat twice(float x) { return 2 * x; }\n";
const KERNEL: &str = "#include \"a b.h\"\r
kernel void k(global body *x, global const int *at) {\r
    int i = get_global_id(0);\r
    { /* 𝄞 */ int i = 0; x[i].mass += 0; }\r
    x[at[i]].mass = clamp(twice(SCALE), 0.0f, (float)(i));\r
}\r\n";

fn uri(folder: &Path, name: &str) -> String {
    format!("file://{}/{}", folder.display(), name.replace(' ', "%20"))
}

/// Opens the files, asks each question of `k.cl`, and gives the answers and the last diagnostics of that file.
fn ask(folder: &Path, files: &[(&str, &str)], questions: &[(&str, u32, u32)]) -> (Vec<Value>, Value) {
    let open = |(name, text): &(&str, &str)| json!({ "method": "textDocument/didOpen", "params": { "textDocument": { "uri": uri(folder, name), "text": text } } });
    let question = |(id, &(method, line, character)): (u32, &(&str, u32, u32))| {
        let params = json!({ "textDocument": { "uri": uri(folder, "k.cl") }, "position": { "line": line, "character": character } });
        json!({ "id": id, "method": format!("textDocument/{method}"), "params": params })
    };
    let start = [json!({ "id": 0, "method": "initialize", "params": {} }), json!({ "method": "initialized" })];
    let end = [json!({ "id": 0, "method": "shutdown" }), json!({ "method": "exit" })];
    let messages = start.into_iter().chain(files.iter().map(open)).chain((1..).zip(questions).map(question)).chain(end);
    let frame = |message: Value| format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len());
    std::fs::write(folder.join("input"), messages.map(frame).collect::<String>()).unwrap();
    let input = Stdio::from(std::fs::File::open(folder.join("input")).unwrap());
    let output = Command::new(LANECL).arg("lsp").stdin(input).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let mut stream = BufReader::new(Cursor::new(output.stdout));
    let all =
        Vec::from_iter(std::iter::from_fn(|| lsp_server::Message::read(&mut stream).unwrap()).map(|it| json!(it)));
    let answers = all.iter().filter(|it| it["id"].as_u64() > Some(0)).map(|it| it["result"].clone());
    let published = all.iter().rfind(|it| it["params"]["uri"] == uri(folder, "k.cl")).unwrap();
    (answers.collect(), published["params"]["diagnostics"].clone())
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a b.h"), HEADER).unwrap();
    folder
}

#[test]
fn a_name_leads_to_its_definition() {
    let folder = folder();
    let cases = [
        ((3, 28), "k.cl", 3, 19),
        ((4, 9), "k.cl", 2, 8),
        ((4, 4), "k.cl", 1, 27),
        ((4, 14), "a b.h", 1, 23),
        ((1, 22), "a b.h", 1, 31),
        ((4, 27), "a b.h", 2, 6),
        ((0, 12), "a b.h", 0, 0),
    ];
    let questions = cases.map(|((line, character), ..)| ("definition", line, character));
    for (answer, (_, file, line, character)) in ask(folder.path(), &[("k.cl", KERNEL)], &questions).0.iter().zip(cases)
    {
        let found = (answer.as_array().map(Vec::len), &answer[0]["uri"], &answer[0]["range"]["start"]);
        assert_eq!(
            found,
            (Some(1), &json!(uri(folder.path(), file)), &json!({ "line": line, "character": character }))
        );
    }
}

#[test]
fn built_ins_have_signatures_and_lines_have_remarks() {
    let questions =
        [("hover", 4, 21), ("hover", 4, 33), ("signatureHelp", 4, 55), ("completion", 4, 4), ("hover", 99, 0)];
    let (answers, diagnostics) = ask(folder().path(), &[("k.cl", KERNEL)], &questions);
    assert!(answers[0].to_string().contains("float clamp(float, float, float)"), "{}", answers[0]);
    assert_eq!(answers[1]["contents"]["value"], "    #define SCALE 3\n");
    assert!(answers[2]["activeParameter"] == 2 && answers[2]["signatures"][0].to_string().contains("clamp"));
    let has = |name: &str| answers[3].as_array().unwrap().iter().any(|item| item["label"] == name);
    assert_eq!(
        (["at", "twice", "atomic_inc", "mass"].map(has), &answers[4]),
        ([true, true, true, false], &Value::Null)
    );
    let is_hint = |it: &Value| it["severity"] == 4;
    assert!(diagnostics.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(is_hint)), "{diagnostics}");
}

#[test]
fn errors_are_placed_in_utf_16_and_come_from_unsaved_headers_too() {
    let (kernel, header) = (KERNEL.replace("int i = 0", "int i = oops"), format!("{HEADER}int broken(;"));
    let diagnostics = ask(folder().path(), &[("k.cl", &kernel)], &[("hover", 0, 0)]).1;
    let range = json!({ "start": { "line": 3, "character": 23 }, "end": { "line": 3, "character": 27 } });
    assert_eq!((&diagnostics[0]["range"], &diagnostics[0]["severity"]), (&range, &json!(1)));
    let diagnostics = ask(folder().path(), &[("k.cl", KERNEL), ("a b.h", &header)], &[("hover", 0, 0)]).1;
    let lines = ["/range/start/line", "/relatedInformation/0/location/range/start/line"];
    assert_eq!(lines.map(|path| diagnostics[0].pointer(path)), [Some(&json!(0)), Some(&json!(3))], "{diagnostics}");
}
