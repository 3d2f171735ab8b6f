//! `lanecl exec`, `install` and `uninstall`.

use crate::files::Folder;

const COPIES: &str = "unmapped 2, mapped 1 2, stale 6, image 1238\n";

#[test]
fn exec_works_with_a_loader_and_without_and_leaves_nothing() {
    let folder = Folder::with(&[]);
    // Standard error would show a warning about symbol versions.
    assert_eq!(folder.run("TMPDIR=. lanecl exec -- env -u OCL_ICD_VENDORS $HOST copies", 0), [COPIES, ""]);
    assert_eq!(folder.run("TMPDIR=. lanecl exec -- env -u LD_LIBRARY_PATH $HOST copies", 0), [COPIES, ""]);
    assert_eq!(folder.run("ls", 0)[0], "");
    folder.run("lanecl exec sh -c 'exit 7'", 7);
    folder.run("lanecl exec ./missing", 127);
    folder.run("TMPDIR=missing lanecl exec true", 125);
}

#[test]
fn an_installation_runs_and_goes_without_trace() {
    let folder = Folder::with(&[("p/etc/OpenCL/vendors/other.icd", "other.so\n")]);
    let [out, _] = folder.run("lanecl install --prefix p && lanecl install --prefix p/../p >/dev/null", 0);
    assert_eq!(out.matches("wrote /").count(), 3, "{out}");
    assert_eq!(folder.run("OCL_ICD_VENDORS=p/etc/OpenCL/vendors/ $HOST copies", 0), [COPIES, ""]);
    assert_eq!(folder.run("LD_LIBRARY_PATH=p/lib/lanecl $HOST copies", 0), [COPIES, ""]);
    folder.run("lanecl uninstall --prefix p", 0);
    assert_eq!(folder.run("find p ! -type d", 0)[0], "p/etc/OpenCL/vendors/other.icd\n");
    assert!(folder.run("lanecl uninstall --prefix p", 0)[0].starts_with("nothing is installed"));
}

#[test]
fn an_installed_copy_stands_back_for_the_offered_one() {
    let folder = Folder::with(&[]);
    folder.run("lanecl install --prefix .", 0);
    let beside = "cp etc/OpenCL/vendors/lanecl.icd $OCL_ICD_VENDORS; env -u LD_LIBRARY_PATH \"$@\"";
    let [out, _] = folder.run(&format!("lanecl exec sh -c '{beside}' sh $HOST copies"), 9);
    assert!(out.contains(": error -"), "{out}");
    // A program that points its loader elsewhere finds only that copy.
    let instead = "lanecl exec env -u LD_LIBRARY_PATH OCL_ICD_VENDORS=etc/OpenCL/vendors/ $HOST copies";
    assert_eq!(folder.run(instead, 0)[0], COPIES);
    assert_eq!(folder.run("LANECL_LIBRARY=lib/lanecl/liblanecl.so lanecl exec $HOST copies", 0)[0], COPIES);
}

#[test]
fn another_installations_file_is_left_alone() {
    let folder = Folder::with(&[("etc/OpenCL/vendors/lanecl.icd", "liblanecl.so\n")]);
    assert!(folder.run("lanecl install --prefix .", 1)[1].contains("another installation"));
    assert!(folder.run("lanecl uninstall --prefix .", 0)[0].starts_with("left "));
    assert_eq!(folder.run("cat etc/OpenCL/vendors/lanecl.icd; ls", 0)[0], "liblanecl.so\netc\n");
}

#[test]
fn only_the_stand_ins_have_the_loaders_name() {
    let folder = Folder::with(&[]);
    let names = |script: &str| folder.run(script, 0)[0].matches("Library soname: [libOpenCL.so.1]").count();
    assert_eq!(names("lanecl exec sh -c 'readelf -d \"${LD_LIBRARY_PATH%%:*}\"/libOpenCL.so*'"), 2);
    assert_eq!(names("lanecl install --prefix . && readelf -d lib/lanecl/libOpenCL.so.1"), 1);
    assert_eq!(names("readelf -d lib/lanecl/liblanecl.so"), 0);
}

#[test]
fn each_function_of_the_systems_loader_is_there_with_its_version() {
    let folder = Folder::with(&[]);
    let functions = |prefix: &str, path: &str| {
        let [out, _] = folder.run(&format!("{prefix} sh -c 'nm -D --defined-only \"{path}\"'"), 0);
        let names = out.split_whitespace().filter(|word| word.starts_with("cl") && word.contains("@@OPENCL_"));
        Vec::from_iter(names.map(String::from))
    };
    let theirs = functions("", "$(${TARGET_CC:-cc} -print-file-name=libOpenCL.so)");
    let ours = functions("lanecl exec", "$LANECL_OFFERED");
    // Loaders disagree on whether they export an extension's functions, and with which version.
    let missing = theirs.iter().filter(|name| !name.contains("KHR@") && !name.contains("EXT@") && !ours.contains(name));
    assert_eq!((theirs.len() > 100, Vec::from_iter(missing)), (true, Vec::new()));
}
