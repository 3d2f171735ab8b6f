//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::path::PathBuf;

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    Cl10,
    Cl11,
    /// What a program gets when it names no version.
    #[default]
    Cl12,
    Cl20,
    Cl30,
    Cl31,
}

impl Standard {
    /// The value of `__OPENCL_C_VERSION__`.
    pub fn number(self) -> u32 {
        match self {
            Self::Cl10 => 100,
            Self::Cl11 => 110,
            Self::Cl12 => 120,
            Self::Cl20 => 200,
            Self::Cl30 => 300,
            Self::Cl31 => 310,
        }
    }

    fn parse(name: &str) -> Option<Self> {
        Some(match name.to_ascii_uppercase().as_str() {
            "CL1.0" => Self::Cl10,
            "CL1.1" => Self::Cl11,
            "CL1.2" => Self::Cl12,
            "CL2.0" => Self::Cl20,
            "CL3.0" => Self::Cl30,
            "CL3.1" => Self::Cl31,
            _ => return None,
        })
    }
}

/// A `-D` or a `-U`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`.
    Define(String),
    Undefine(String),
}

/// Parsed options. One that implies others, as `-cl-fast-relaxed-math` does, has set them too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub standard: Standard,
    /// In the order given.
    pub macros: Vec<MacroOption>,
    pub include_dirs: Vec<PathBuf>,
    /// Options for other vendors' compilers, which change no result here.
    pub ignored: Vec<String>,

    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    /// The option alone: see [`Options::needs_uniform_work_groups`].
    pub uniform_work_group_size: bool,
    pub no_subgroup_ifp: bool,
    /// An unqualified pointer is private, even in OpenCL C 3.0.
    pub no_generic_space: bool,
    pub kernel_arg_info: bool,
    pub debug: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    /// The other options that start with `-W`, in order and without that.
    pub warning_flags: Vec<String>,
    /// Linking only.
    pub create_library: bool,
    /// Linking only.
    pub enable_link_options: bool,
}

/// Why a string of options was refused. Each of these is the call's `CL_INVALID_*_OPTIONS`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("unknown language version in '-cl-std={0}': expected CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")]
    UnknownStandard(String),
    #[error("a quotation mark in the options is never closed")]
    UnclosedQuote,
    #[error("'-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
}

/// How the tuning and dumping options of NVIDIA, Intel, Arm, Qualcomm and AMD start.
const FOREIGN_PREFIXES: [&str; 9] =
    ["-cl-nv-", "-nv-", "-cl-intel-", "-cl-arm-", "-qcom-", "-fbin-", "-fno-bin-", "-save-temps", "-O5"];

impl Options {
    pub const NO_GENERIC_SPACE: &str = "-cl-ext=-__opencl_c_generic_address_space";

    /// The words of a text of options, but for the macros and the folders.
    pub fn flags(text: &str) -> Result<Vec<String>, OptionError> {
        let (mut words, mut is_value) = (split(text)?, false);
        words.retain(|word| {
            let was_value = std::mem::replace(&mut is_value, matches!(&**word, "-D" | "-U" | "-I"));
            is_value &= !was_value;
            !was_value && !matches!(word.get(..2), Some("-D" | "-U" | "-I"))
        });
        Ok(words)
    }

    /// Parses the options of a build or a compile.
    pub fn parse(text: &str) -> Result<Self, OptionError> {
        Self::from_words(split(text)?)
    }

    /// Parses them for SPIR-V, which ignores the version of the language, even one that we lack.
    pub fn parse_for_il(text: &str) -> Result<Self, OptionError> {
        let mut words = split(text)?;
        words.retain(|word| !word.starts_with("-cl-std="));
        Self::from_words(words)
    }

    fn from_words(words: Vec<String>) -> Result<Self, OptionError> {
        let mut options = Self::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) {
                let value = match &word[2..] {
                    "" => words.next().ok_or_else(|| OptionError::MissingValue(word.clone()))?,
                    joined => joined.to_owned(),
                };
                match flag {
                    "-D" => options.macros.push(MacroOption::Define(value)),
                    "-U" => options.macros.push(MacroOption::Undefine(value)),
                    _ => options.include_dirs.push(value.into()),
                }
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                options.standard = Standard::parse(name).ok_or_else(|| OptionError::UnknownStandard(name.into()))?;
            } else if FOREIGN_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) {
                // These two may have their value in the next word.
                let value = matches!(&*word, "-cl-nv-arch" | "-cl-nv-maxrregcount").then(|| words.next()).flatten();
                options.ignored.push(value.map_or(word.clone(), |value| format!("{word} {value}")));
            } else if !options.set_math_flag(&word) && !options.set_compile_flag(&word) {
                return Err(OptionError::Unknown(word));
            }
        }
        Ok(options)
    }

    /// Parses the options of a link.
    pub fn parse_link(text: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for word in split(text)? {
            match word.as_str() {
                "-create-library" => options.create_library = true,
                "-enable-link-options" => options.enable_link_options = true,
                "-g" => options.debug = true,
                flag if options.set_math_flag(flag) => {}
                flag if FOREIGN_PREFIXES.iter().any(|prefix| flag.starts_with(prefix)) => options.ignored.push(word),

                _ => return Err(OptionError::Unknown(word)),
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    /// The lines for the build log about the options that were ignored.
    pub fn warnings(&self) -> String {
        let warn = |option| format!("warning: option '{option}' is for another vendor's compiler, and is ignored\n");
        self.ignored.iter().filter(|_| !self.no_warnings).map(warn).collect()
    }

    /// Whether the local size of a launch must divide its global size.
    pub fn needs_uniform_work_groups(&self) -> bool {
        self.uniform_work_group_size || self.standard < Standard::Cl20
    }

    /// Sets a flag that both compiling and linking take, and says whether `flag` is one.
    fn set_math_flag(&mut self, flag: &str) -> bool {
        match flag {
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            // The specification has used both spellings.
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => self.no_signed_zeros = true,
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-no-subgroup-ifp" => self.no_subgroup_ifp = true,
            "-cl-unsafe-math-optimizations" => {
                self.unsafe_math = true;
                self.no_signed_zeros = true;
                self.mad_enable = true;
            }
            "-cl-fast-relaxed-math" => {
                self.fast_relaxed_math = true;
                self.finite_math_only = true;
                self.set_math_flag("-cl-unsafe-math-optimizations");
            }
            _ => return false,
        }
        true
    }

    fn set_compile_flag(&mut self, flag: &str) -> bool {
        match flag {
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.correctly_rounded_divide_sqrt = true,
            "-cl-opt-disable" | "-O0" => self.opt_disable = true,
            "-cl-mad-enable" => self.mad_enable = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            Self::NO_GENERIC_SPACE => self.no_generic_space = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-g" => self.debug = true,
            "-w" => self.no_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            "-Wno-error" => self.warnings_are_errors = false,
            _ if flag.starts_with("-W") => self.warning_flags.push(flag[2..].into()),
            // These change no result, and programs written for compilers built on clang pass them.
            "-cl-strict-aliasing" | "-O1" | "-O2" | "-O3" => {}
            _ => return false,
        }
        true
    }
}

/// Splits at white space. Double quotes group and are dropped; a backslash keeps a quote or a space. Single quotes group
/// only a directory, since in a macro they make a character constant.
fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let starts_directory = word.as_ref().or(words.last()).is_some_and(|word| word == "-I");
        match c {
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() && (c == '"' || starts_directory) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            '\\' => word.get_or_insert_default().push(chars.next_if(|c| matches!(c, '"' | ' ')).unwrap_or('\\')),
            c if c.is_whitespace() && quote.is_none() => words.extend(word.take()),
            c => word.get_or_insert_default().push(c),
        }
    }
    if quote.is_some() {
        return Err(OptionError::UnclosedQuote);
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macros_and_directories_keep_their_order_and_text() {
        let options =
            Options::parse(r#"-D S(x)=#x -DA=1,2; -U A -I "/a b" -I/c -DT=\"t\" -D "V=unsigned int""#).unwrap();
        let define = |text: &str| MacroOption::Define(text.into());
        let undefine = MacroOption::Undefine("A".into());
        let expected = [define("S(x)=#x"), define("A=1,2;"), undefine, define("T=\"t\""), define("V=unsigned int")];
        assert_eq!(options.macros, expected);
        assert_eq!(options.include_dirs, [PathBuf::from("/a b"), PathBuf::from("/c")]);
    }

    #[test]
    fn relaxed_math_implies_the_other_math_flags() {
        let options = Options::parse("-cl-fast-relaxed-math").unwrap();
        assert!(options.finite_math_only && options.unsafe_math && options.no_signed_zeros && options.mad_enable);
    }

    #[test]
    fn invalid_options_are_told_apart() {
        assert_eq!(Options::parse("-x"), Err(OptionError::Unknown("-x".into())));
        assert_eq!(Options::parse("é"), Err(OptionError::Unknown("é".into())));
        assert_eq!(Options::parse("-D"), Err(OptionError::MissingValue("-D".into())));
        assert_eq!(Options::parse("-cl-std=CL9"), Err(OptionError::UnknownStandard("CL9".into())));
        assert_eq!(Options::parse("-I \"a"), Err(OptionError::UnclosedQuote));
        assert_eq!(Options::parse("-create-library"), Err(OptionError::Unknown("-create-library".into())));
        assert_eq!(Options::parse_link("-DA"), Err(OptionError::Unknown("-DA".into())));
        assert_eq!(Options::parse_link("-enable-link-options"), Err(OptionError::LinkOptionsWithoutLibrary));
    }
}
