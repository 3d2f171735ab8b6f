//! A folder of byte strings, each under a key, that many processes share.
//!
//! An entry is written under a temporary name and then renamed, and starts with a checksum of its key and its contents.
//! So a reader needs no lock, and takes what a crash or a full disk has left to be absent. No failure is an error.
//!
//! Entries are spread over subfolders, each with its share of the bound, so that a writer looks at only a few.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::host::files;

const SUBFOLDERS: u8 = 32;
/// What one subfolder may hold.
const MOST_BYTES: u64 = 16 << 20;
const MOST_ENTRIES: usize = 256;
/// Asking for each file's size and age takes as long as compiling a small kernel. So a sweep of a subfolder leaves room
/// for entries of up to this size, and they need none until there are too many.
const SMALL_ENTRY: u64 = 16 << 10;
const BYTES_AFTER_SWEEP: u64 = MOST_BYTES - MOST_ENTRIES as u64 * SMALL_ENTRY;
const ENTRIES_AFTER_SWEEP: usize = MOST_ENTRIES / 8 * 7;
pub(crate) const LARGEST_ENTRY: usize = MOST_BYTES as usize / 2;
/// How the name of each file of ours ends. No other is ever removed.
const SUFFIX: &str = ".lanecl";
/// An entry's time of change tells when it was last used, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub(crate) struct Key(blake3::Hash);

impl Key {
    pub(crate) fn of(value: impl Hash) -> Self {
        /// The hash function is quick only on long inputs, in whole powers of two.
        const PIECE: usize = 32 << 10;
        struct Sink(blake3::Hasher, Vec<u8>);
        impl Hasher for Sink {
            #[inline]
            fn write(&mut self, bytes: &[u8]) {
                self.1.extend_from_slice(bytes);
                if self.1.len() >= PIECE {
                    self.0.update(self.1.drain(..self.1.len() / PIECE * PIECE).as_slice());
                }
            }

            fn finish(&self) -> u64 {
                unreachable!("a key is longer than this")
            }
        }
        let mut sink = Sink(blake3::Hasher::new(), Vec::new());
        value.hash(&mut sink);
        Self(sink.0.update(&sink.1).finalize())
    }

    /// The key of a numbered part of what this one stands for.
    pub(crate) fn part(self, number: usize) -> Self {
        Self(self.checksum(&number.to_le_bytes()))
    }

    fn checksum(self, contents: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), contents)
    }

    fn subfolder(self, root: &Path) -> PathBuf {
        root.join(format!("{:02x}", self.0.as_bytes()[0] % SUBFOLDERS))
    }

    fn path(self, root: &Path) -> PathBuf {
        self.subfolder(root).join(format!("{}{SUFFIX}", &self.0.to_hex()[..32]))
    }
}

/// The contents will be run as code, so a file that another user could have written counts as absent.
pub(crate) fn read(root: &Path, key: Key) -> Option<Vec<u8>> {
    let (file, metadata) = files::open_if_private(&key.path(root))?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len().min(MOST_BYTES) as usize).ok()?;
    (&file).take(metadata.len().min(MOST_BYTES)).read_to_end(&mut bytes).ok()?;
    let (checksum, contents) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    (key.checksum(contents) == *checksum).then_some(())?;
    if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > USE_PRECISION) {
        let _ = file.set_modified(SystemTime::now());
    }
    bytes.drain(..blake3::OUT_LEN);
    Some(bytes)
}

pub(crate) fn write(root: &Path, key: Key, contents: &[u8]) {
    let bytes = (blake3::OUT_LEN + contents.len()) as u64;
    if contents.len() <= LARGEST_ENTRY && files::may_write(bytes) {
        let _ = replace(root, key, contents, bytes);
    }
}

fn replace(root: &Path, key: Key, contents: &[u8], bytes: u64) -> io::Result<()> {
    let (folder, path) = (key.subfolder(root), key.path(root));
    // Renaming over a file would make some file systems write the new one out at once.
    let _ = fs::remove_file(&path);
    if make_room(&folder, bytes).is_err() {
        files::create_private_folder(&folder)?;
    }
    let mut temporary = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&folder)?;
    File::write_all(temporary.as_file_mut(), &[key.checksum(contents).as_bytes(), contents].concat())?;
    temporary.persist(path)?;
    Ok(())
}

/// Removes the least recently used files, which in time takes those that a killed writer left, until one more fits.
fn make_room(folder: &Path, mut bytes: u64) -> io::Result<()> {
    let is_ours = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().ends_with(SUFFIX);
    let entries: Vec<_> = folder.read_dir()?.flatten().filter(is_ours).collect();
    if bytes <= SMALL_ENTRY && entries.len() < MOST_ENTRIES {
        return Ok(());
    }
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry))
    };
    let mut entries: Vec<_> = entries.into_iter().filter_map(describe).collect();
    entries.sort_unstable_by_key(|&(used, ..)| std::cmp::Reverse(used));
    for (kept, (_, size, entry)) in (1..).zip(entries) {
        bytes += size;
        if bytes > BYTES_AFTER_SWEEP || kept >= ENTRIES_AFTER_SWEEP {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sharing_a_subfolder() -> impl Iterator<Item = Key> {
        (0..).map(Key::of).filter(|key| key.0.as_bytes()[0] % SUBFOLDERS == 0)
    }

    #[test]
    fn an_entry_is_read_only_if_it_is_whole_and_has_its_key() {
        let (home, [key, other]) = (tempfile::tempdir().unwrap(), ["one", "two"].map(Key::of));
        let root = &home.path().join("new/folder");
        write(root, key, b"old");
        write(root, key, b"contents");
        assert_eq!([key, other].map(|key| read(root, key)), [Some(b"contents".to_vec()), None]);

        let whole = fs::read(key.path(root)).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(key.path(root), damaged).unwrap();
                assert_eq!(read(root, key), None);
            }
        }
        write(root, other, b"");
        fs::write(other.path(root), &whole).unwrap();
        assert_eq!(read(root, other), None);
    }

    #[test]
    #[cfg(unix)]
    fn an_entry_is_private() {
        use std::os::unix::fs::PermissionsExt;
        let (home, key) = (tempfile::tempdir().unwrap(), Key::of(0));
        let root = &home.path().join("new/folder");
        write(root, key, b"contents");
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!([root, &key.subfolder(root), &key.path(root)].map(|path| mode(path)), [0o700, 0o700, 0o600]);
        fs::set_permissions(key.path(root), fs::Permissions::from_mode(0o620)).unwrap();
        assert_eq!(read(root, key), None);
    }

    #[test]
    fn the_least_recently_used_entries_make_room_and_other_files_stay() {
        let (home, keys) = (tempfile::tempdir().unwrap(), Vec::from_iter(sharing_a_subfolder().take(4)));
        let (root, third) = (home.path(), vec![0; BYTES_AFTER_SWEEP as usize / 3 - 100]);
        for (hours, &key) in (2..5).rev().zip(&keys) {
            write(root, key, &third);
            let file = File::options().write(true).open(key.path(root)).unwrap();
            file.set_modified(SystemTime::now() - hours * USE_PRECISION).unwrap();
        }
        let notes = keys[0].subfolder(root).join("notes.txt");
        File::create(&notes).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(read(root, keys[0]).is_some());
        write(root, keys[3], &third);
        assert_eq!(Vec::from_iter(keys.iter().map(|key| key.path(root).exists())), [true, false, true, true]);
        assert!(notes.exists());
    }

    #[test]
    fn small_entries_keep_within_the_bounds_and_are_removed_in_batches() {
        let (home, keys) = (tempfile::tempdir().unwrap(), Vec::from_iter(sharing_a_subfolder().take(MOST_ENTRIES + 1)));
        let sizes = || {
            let entries = keys[0].subfolder(home.path()).read_dir().unwrap();
            Vec::from_iter(entries.map(|entry| entry.unwrap().metadata().unwrap().len()))
        };
        let write_bytes = |key, bytes: u64| write(home.path(), key, &vec![0; bytes as usize - blake3::OUT_LEN]);
        keys[..2].iter().for_each(|&key| write_bytes(key, BYTES_AFTER_SWEEP / 2));
        keys[2..MOST_ENTRIES].iter().for_each(|&key| write_bytes(key, SMALL_ENTRY));
        assert_eq!(sizes().len(), MOST_ENTRIES);
        assert!(sizes().iter().sum::<u64>() <= MOST_BYTES);
        write_bytes(keys[MOST_ENTRIES], SMALL_ENTRY);
        assert!(sizes().len() <= ENTRIES_AFTER_SWEEP);
    }

    #[test]
    fn writers_that_race_leave_one_whole_entry() {
        let (home, key) = (tempfile::tempdir().unwrap(), Key::of(0));
        let race = |byte: u8| {
            for _ in 0..50 {
                write(home.path(), key, &[byte; 20_000]);
                assert!(read(home.path(), key).is_none_or(|found| found == [found[0]; 20_000]));
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|byte| drop(scope.spawn(move || race(byte)))));
        assert!(read(home.path(), key).is_some());
        assert_eq!(key.subfolder(home.path()).read_dir().unwrap().count(), 1);
    }
}
