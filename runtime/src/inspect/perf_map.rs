//! The file in which Linux's `perf` looks up the names of generated code.

use std::fs::OpenOptions;
use std::io::Write;

/// Names a function's code. A failure only costs the name.
pub fn add(code: &[u8], name: &str) {
    let mut options = OpenOptions::new();
    // Anyone can write to the folder, so a link that was left there is not followed.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW);
    let line = format!("{:x} {:x} {name}\n", code.as_ptr().addr(), code.len());
    let file = options.create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id()));
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}
