//! The `//!` lines of a kernel file.

const GROUPS: &str = "3/1, 21/7, 128/64, 2048/1024, 8x3x4/4x3x2, 16x4x2/16x2x2";

#[derive(Debug)]
pub struct Launch {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

impl Launch {
    fn parse(text: &str) -> Option<Self> {
        let sizes = |text: &str| text.trim().split('x').map(|size| size.parse().ok()).collect::<Option<Vec<usize>>>();
        let split = |text: &str, mark: char| match text.split_once(mark) {
            Some((front, back)) => Some((front.to_owned(), Some(sizes(back)?))),
            None => Some((text.to_owned(), None)),
        };
        let (rest, offset) = split(text, '+')?;
        let (global, local) = split(&rest, '/')?;
        Some(Self { global: sizes(&global)?, local, offset })
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }
}

#[derive(Default)]
pub struct Case<'a> {
    pub(crate) source: &'a str,
    pub launches: Vec<Launch>,
    pub(crate) outputs: usize,
    pub(crate) expected: Vec<u32>,
    pub options: String,
    /// The transforms that must be in the plan of some launch when all that apply are used.
    pub(crate) transforms: Vec<&'a str>,
    barriers: bool,
    pub(crate) waits: bool,
    pub(crate) is_faulty: bool,
}

fn word(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => text.parse::<i64>().ok().map(|number| number as u32),
    }
}

impl<'a> Case<'a> {
    pub fn parse(source: &'a str) -> Result<Self, String> {
        let mut case = Self { source, outputs: 1, ..Self::default() };
        for line in ["ranges: 37"].into_iter().chain(source.lines().filter_map(|line| line.strip_prefix("//!"))) {
            case.set(line).ok_or_else(|| format!("cannot read '//!{line}'"))?;
        }
        Ok(case)
    }

    fn set(&mut self, line: &'a str) -> Option<()> {
        let (key, value) = line.split_once(':')?;
        match (key.trim(), value.trim()) {
            ("ranges", list) => {
                self.launches = list.replace("groups", GROUPS).split(',').map(Launch::parse).collect::<Option<_>>()?
            }
            ("outputs", count) => self.outputs = count.parse().ok()?,
            ("expect", words) => self.expected.extend(words.split_whitespace().map(word).collect::<Option<Vec<_>>>()?),
            ("options", options) => self.options = options.into(),
            ("transforms", list) => self.transforms.extend(list.split(',').map(str::trim)),
            ("uses", "barriers") => self.barriers = true,
            ("uses", "waits") => self.waits = true,
            ("uses", "faults") => self.is_faulty = true,
            _ => return None,
        }
        Some(())
    }

    /// The length of `out`.
    pub fn words(&self, launch: &Launch) -> usize {
        (self.outputs * launch.items()).max(self.expected.len())
    }

    pub(crate) fn pauses(&self) -> bool {
        self.barriers || self.waits
    }
}
