//! The cache of compiled kernels, as separate runs of a program see it.

use crate::files::Folder;

const TRIPLED: &str = "3 6 9 12\n";

/// Runs a kernel that multiplies by what `factor.h` says, and gives what the program prints.
#[track_caller]
fn multiply(folder: &Folder, variables: &str) -> String {
    let body = "'#include \"factor.h\"\nx[i] *= FACTOR;'";
    let [out, err] = folder.run(&format!("env LANECL_CACHE=cache {variables} lanecl exec $HOST print {body}"), 0);
    assert_eq!(err, "");
    out
}

fn tripling() -> Folder {
    Folder::with(&[("factor.h", "#define FACTOR 3")])
}

/// Each entry's name and the time at which it was written.
fn entries(folder: &Folder) -> Vec<String> {
    folder.run("find . -name '*.lanecl' -printf '%p %C@\\n' | sort", 0)[0].lines().map(String::from).collect()
}

/// Whatever is compiled is stored, so an entry that stays as it was has been used.
#[test]
fn a_second_run_compiles_nothing() {
    let folder = tripling();
    assert_eq!(multiply(&folder, ""), TRIPLED);
    let first = entries(&folder);
    assert_eq!(multiply(&folder, ""), TRIPLED);
    assert_eq!((first.len(), entries(&folder)), (1, first));
}

#[test]
fn what_shapes_the_code_gives_another_entry() {
    let folder = tripling();
    let settings = ["", "LANECL_CHECK=1", "LANECL_BARRIERS=fibers", "LANECL_SUB_GROUP_SIZE=4", "LANECL_TUNE=0"];
    settings.iter().for_each(|setting| assert_eq!(multiply(&folder, setting), TRIPLED));
    folder.run("echo '#define FACTOR 5' > factor.h", 0);
    assert_eq!(multiply(&folder, ""), "5 10 15 20\n");
    assert_eq!(entries(&folder).len(), settings.len() + 1);
}

#[test]
fn a_stored_kernel_with_checks_reports_as_a_fresh_one_does() {
    let folder = Folder::with(&[]);
    let overrun = format!("LANECL_CACHE=cache lanecl check -- $HOST twice '{}'", crate::OVERRUN);
    let [fresh, stored] = [(); 2].map(|()| folder.run(&overrun, 1));
    assert!(fresh[1].contains("x[i + 1]") && entries(&folder).len() == 1, "{fresh:?}");
    assert_eq!(fresh, stored);
}

#[test]
fn damage_and_a_folder_that_cannot_be_made_only_cost_time() {
    let folder = tripling();
    multiply(&folder, "");
    folder.run("truncate -s 100 cache/*/*", 0);
    assert_eq!(multiply(&folder, ""), TRIPLED);
    assert_ne!(folder.run("cat cache/*/* | wc -c", 0)[0].trim(), "100");
    assert_eq!(multiply(&folder, "LANECL_CACHE=factor.h/cache"), TRIPLED);
}

#[test]
fn it_is_in_the_users_cache_folder_unless_it_is_turned_off() {
    let folder = tripling();
    assert_eq!(multiply(&folder, "XDG_CACHE_HOME=$PWD/home LANECL_CACHE=0"), TRIPLED);
    assert_eq!(folder.run("ls", 0)[0], "factor.h\n");
    assert_eq!(multiply(&folder, "XDG_CACHE_HOME=$PWD/home LANECL_CACHE="), TRIPLED);
    assert!(matches!(&entries(&folder)[..], [entry] if entry.starts_with("./home/lanecl/")));
}
