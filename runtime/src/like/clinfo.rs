//! Reading what `clinfo` has printed: plain, `--raw` or `--json`, or in the form of AMD's program of that name.

use std::collections::BTreeMap;

use miniserde::json::{self, Object, Value};

/// One device's answers, by the name of the query without `CL_DEVICE_`. Flags have their names from the headers.
pub type Answers = BTreeMap<String, String>;

/// How far arrays and objects nest within an answer in JSON.
const DEEPEST_ANSWER: u32 = 4;

/// The labels of the plain forms. A label with several queries has a number for each.
const LABELS: &str = "\
    Device Name|Name=NAME; Device Vendor|Vendor=VENDOR; Device Vendor ID|Vendor ID=VENDOR_ID; Device Type=TYPE; \
    Device Version|Version=VERSION; Device OpenCL C Version|Device OpenCL C version=OPENCL_C_VERSION; \
    Device Extensions|Extensions=EXTENSIONS; Device Extensions with Version=EXTENSIONS_WITH_VERSION; \
    Max compute units=MAX_COMPUTE_UNITS; Max clock frequency=MAX_CLOCK_FREQUENCY; \
    Compute Capability (NV)=COMPUTE_CAPABILITY_MAJOR_NV COMPUTE_CAPABILITY_MINOR_NV; Warp size (NV)=WARP_SIZE_NV; \
    Registers per block (NV)=REGISTERS_PER_BLOCK_NV; Wavefront width (AMD)=WAVEFRONT_WIDTH_AMD; \
    Max number of sub-devices=PARTITION_MAX_SUB_DEVICES; Supported partition types=PARTITION_PROPERTIES; \
    Max work item sizes|Max work items[0]|Max work items[1]|Max work items[2]=MAX_WORK_ITEM_SIZES; \
    Max work group size=MAX_WORK_GROUP_SIZE; Max sub-groups per work group=MAX_NUM_SUB_GROUPS; \
    Preferred work group size multiple|Preferred work group size multiple (device)|\
    Preferred work group size multiple (kernel)|Kernel Preferred work group size multiple=PREFERRED_WORK_GROUP_SIZE_MULTIPLE; \
    Sub-group sizes (Intel)=SUB_GROUP_SIZES_INTEL; \
    char=PREFERRED_VECTOR_WIDTH_CHAR NATIVE_VECTOR_WIDTH_CHAR; short=PREFERRED_VECTOR_WIDTH_SHORT NATIVE_VECTOR_WIDTH_SHORT; \
    int=PREFERRED_VECTOR_WIDTH_INT NATIVE_VECTOR_WIDTH_INT; long=PREFERRED_VECTOR_WIDTH_LONG NATIVE_VECTOR_WIDTH_LONG; \
    half=PREFERRED_VECTOR_WIDTH_HALF NATIVE_VECTOR_WIDTH_HALF; float=PREFERRED_VECTOR_WIDTH_FLOAT NATIVE_VECTOR_WIDTH_FLOAT; \
    double=PREFERRED_VECTOR_WIDTH_DOUBLE NATIVE_VECTOR_WIDTH_DOUBLE; \
    Global memory size=GLOBAL_MEM_SIZE; Max memory allocation=MAX_MEM_ALLOC_SIZE; \
    Unified memory for Host and Device=HOST_UNIFIED_MEMORY; Alignment of base address|Alignment (bits) of base address=MEM_BASE_ADDR_ALIGN; \
    Max size for global variable|Max global variable size=MAX_GLOBAL_VARIABLE_SIZE; \
    Global Memory cache size|Cache size=GLOBAL_MEM_CACHE_SIZE; \
    Global Memory cache line size|Global Memory cache line|Cache line size=GLOBAL_MEM_CACHELINE_SIZE; \
    Image support=IMAGE_SUPPORT; Max number of samplers per kernel|Max samplers within kernel=MAX_SAMPLERS; \
    Max size for 1D images from buffer=IMAGE_MAX_BUFFER_SIZE; Max 1D or 2D image array size=IMAGE_MAX_ARRAY_SIZE; \
    Base address alignment for 2D image buffers=IMAGE_BASE_ADDRESS_ALIGNMENT; \
    Pitch alignment for 2D image buffers=IMAGE_PITCH_ALIGNMENT; \
    Max 2D image size=IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT; Max image 2D width=IMAGE2D_MAX_WIDTH; Max image 2D height=IMAGE2D_MAX_HEIGHT; \
    Max 3D image size=IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH; Max image 3D width=IMAGE3D_MAX_WIDTH; \
    Max image 3D height=IMAGE3D_MAX_HEIGHT; Max image 3D depth=IMAGE3D_MAX_DEPTH; \
    Max number of read image args|Max number of images read arguments=MAX_READ_IMAGE_ARGS; \
    Max number of write image args|Max number of images write arguments=MAX_WRITE_IMAGE_ARGS; \
    Max number of read/write image args|Max read/write image args=MAX_READ_WRITE_IMAGE_ARGS; \
    Max number of pipe args|Max pipe arguments=MAX_PIPE_ARGS; Max pipe packet size=PIPE_MAX_PACKET_SIZE; \
    Local memory type=LOCAL_MEM_TYPE; Local memory size=LOCAL_MEM_SIZE; Local memory size per CU (AMD)=LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD; \
    Max work group size (AMD)=MAX_WORK_GROUP_SIZE_AMD; Max number of constant args=MAX_CONSTANT_ARGS; \
    Max constant buffer size|Constant buffer size=MAX_CONSTANT_BUFFER_SIZE; Max size of kernel argument=MAX_PARAMETER_SIZE; \
    Non-uniform work-groups=NON_UNIFORM_WORK_GROUP_SUPPORT; IL version=IL_VERSION; printf() buffer size=PRINTF_BUFFER_SIZE; \
    Error Correction support|Error correction support=ERROR_CORRECTION_SUPPORT";

/// The plain forms give a flag as `Yes` or `No` below a heading. Each entry has how its heading starts, its own label, its
/// query and its name.
const FLAGS: [[&str; 4]; 12] = [
    ["S", "Coarse", "SVM_CAPABILITIES", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"],
    ["S", "Fine-grained buffer", "SVM_CAPABILITIES", "CL_DEVICE_SVM_FINE_GRAIN_BUFFER"],
    ["S", "Fine grain buffer", "SVM_CAPABILITIES", "CL_DEVICE_SVM_FINE_GRAIN_BUFFER"],
    ["S", "Fine-grained system", "SVM_CAPABILITIES", "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM"],
    ["S", "Fine grain system", "SVM_CAPABILITIES", "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM"],
    ["S", "Atomics", "SVM_CAPABILITIES", "CL_DEVICE_SVM_ATOMICS"],
    ["Single", "Denorm", "SINGLE_FP_CONFIG", "CL_FP_DENORM"],
    ["Single", "Correctly-rounded", "SINGLE_FP_CONFIG", "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT"],
    ["Queue properties (on host)", "Out-of-order", "QUEUE_PROPERTIES", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"],
    ["Queue on Host", "Out-of-Order", "QUEUE_PROPERTIES", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"],
    ["Execution", "Run native", "EXECUTION_CAPABILITIES", "CL_EXEC_NATIVE_KERNEL"],
    ["Execution", "Execute native", "EXECUTION_CAPABILITIES", "CL_EXEC_NATIVE_KERNEL"],
];

/// How the lines start that are about no device.
const OTHER_SECTIONS: [&str; 5] =
    ["Platform Name", "CL_PLATFORM_", "Number of platforms", "NULL platform", "ICD loader"];

/// The decimal and hexadecimal numbers in a text, as in `1024x1024x64` and `0x10de`.
pub fn numbers(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let parts = words.flat_map(|word| word.splitn(if word.starts_with("0x") { 1 } else { 3 }, 'x'));
    parts.filter_map(|part| match part.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => part.trim_end_matches(char::is_alphabetic).parse().ok(),
    })
}

/// The devices in a text. Whatever stands around them is passed over.
pub fn devices(text: &str) -> Result<Vec<Answers>, String> {
    let mut reader = Reader::default();
    match text.find("\"platforms\"").and_then(|at| text[..at].rfind('{')) {
        Some(start) => json_lines(&text[start..])?.iter().for_each(|line| reader.read(line)),
        None => text.split(['\n', '\r']).for_each(|line| reader.read(line)),
    }
    reader.devices.retain(|answers| answers.len() > 2);
    Ok(reader.devices)
}

/// The lines that `--raw` would have printed.
fn json_lines(text: &str) -> Result<Vec<String>, String> {
    // A shell's prompt may follow it.
    let file: Value = json::from_str(&text[..text.rfind('}').map_or(0, |at| at + 1)])
        .map_err(|_| "its JSON cannot be read, so it may be cut short")?;
    let devices = list(&file, "devices").iter().flat_map(|platform| list(platform, "online")).filter_map(object);
    let lines = devices.flat_map(|device| {
        let answers = device.iter().map(|(query, value)| format!("{query} {}", words(value, DEEPEST_ANSWER)));
        [OTHER_SECTIONS[0].into()].into_iter().chain(answers)
    });
    Ok(lines.collect())
}

fn object(value: &Value) -> Option<&Object> {
    if let Value::Object(members) = value { Some(members) } else { None }
}

fn list<'a>(value: &'a Value, member: &str) -> &'a [Value] {
    if let Some(Value::Array(all)) = object(value).and_then(|members| members.get(member)) { all } else { &[] }
}

fn words(value: &Value, depth: u32) -> String {
    let Some(depth) = depth.checked_sub(1) else { return String::new() };
    match value {
        Value::String(text) => text.clone(),
        Value::Array(all) => Vec::from_iter(all.iter().map(|value| words(value, depth))).join(" "),
        Value::Object(all) => {
            Vec::from_iter(all.iter().map(|(key, value)| format!("{key} {}", words(value, depth)))).join(" ")
        }
        other => json::to_string(other),
    }
}

/// The queries that a line answers, and its answer.
fn answer(line: &str) -> Option<(&str, &str)> {
    if let Some(rest) = line.strip_prefix("CL_DEVICE_").or(line.strip_prefix("CL_KERNEL_")) {
        return Some(rest.split_once(char::is_whitespace).unwrap_or((rest, "")));
    }
    let entries = LABELS.split("; ").filter_map(|entry| entry.split_once('='));
    let labels = entries.flat_map(|(labels, queries)| labels.split('|').map(move |label| (label, queries)));
    let fitting = labels.filter_map(|(label, queries)| Some((queries, line.strip_prefix(label)?)));
    let whole = fitting.filter(|(_, rest)| rest.is_empty() || rest.starts_with([' ', '\t', ':']));
    whole.min_by_key(|(_, rest)| rest.len())
}

#[derive(Default)]
struct Reader {
    devices: Vec<Answers>,
    is_in_device: bool,
    /// The last line that was no flag.
    heading: String,
}

impl Reader {
    fn read(&mut self, line: &str) {
        // The raw form starts a line with the platform and the device, in brackets.
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '>' || c == '\u{feff}');
        let line = line.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or(line, |(_, rest)| rest.trim());
        self.is_in_device &= !OTHER_SECTIONS.iter().any(|start| line.starts_with(start));
        let answer = answer(line).map(|(queries, rest)| (queries, rest.trim_start_matches(':').trim()));
        if let Some((query, _)) = answer {
            let is_first = query == "NAME" || query == "TYPE";
            let repeats = || self.devices.last().is_some_and(|device| device.contains_key(query));
            if (is_first && repeats()) || (!self.is_in_device && (is_first || line.starts_with("CL_DEVICE_"))) {
                self.devices.push(Answers::new());
                self.is_in_device = true;
            }
        }
        if self.is_in_device {
            answer.into_iter().for_each(|(queries, text)| self.note(queries, text));
            self.read_flag(line);
            self.read_names(line);
        }
    }

    fn append(&mut self, query: &str, text: &str) {
        let Some(device) = self.devices.last_mut() else { return };
        let known = device.entry(query.into()).or_default();
        *known = format!("{known} {text}").trim().into();
    }

    fn note(&mut self, queries: &str, text: &str) {
        match queries {
            // A query that failed.
            _ if text.starts_with('<') || text.starts_with("error ") => {}
            "QUEUE_ON_HOST_PROPERTIES" => self.append("QUEUE_PROPERTIES", text),
            _ if queries.contains(' ') => queries
                .split(' ')
                .zip(numbers(text))
                .for_each(|(query, number)| self.append(query, &number.to_string())),
            _ => self.append(queries, text),
        }
    }

    fn read_flag(&mut self, line: &str) {
        let Some(is_set) = line.ends_with("Yes").then_some(true).or(line.ends_with("No").then_some(false)) else {
            // OpenCL 1.x has one kind of queue.
            self.heading = if line == "Queue properties" { FLAGS[8][0] } else { line }.into();
            return;
        };
        let flag =
            FLAGS.iter().find(|[heading, label, ..]| self.heading.starts_with(heading) && line.starts_with(label));
        flag.into_iter().for_each(|[.., query, name]| self.append(query, if is_set { name } else { "" }));
    }

    /// Lists of names go on over many lines, the more so once an editor has wrapped them.
    fn read_names(&mut self, line: &str) {
        for word in line.split([' ', '\t', ':']) {
            if word.starts_with("cl_") || word.starts_with("__opencl_c_") {
                self.append("names", word);
            }
        }
    }
}
