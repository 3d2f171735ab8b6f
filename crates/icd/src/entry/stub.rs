//! The macro that writes an exported function.
//!
//! Each line gives a kind, a C name, the arguments that differ within the kind, and the body. The kind adds the rest:
//!
//! | kind | further arguments | the body returns | C gets |
//! |---|---|---|---|
//! | `status` | | nothing | the code |
//! | `create` | `errcode_ret` | the object | its handle |
//! | `share` | `errcode_ret` | a reference to an object, which need not be new | its handle |
//! | `address` | `errcode_ret` | an address | the address |
//! | `query` | `param_value_size`, `param_value`, `param_value_size_ret` | an `Info` | the code |
//! | `enqueue` | the queue first; the wait list and `event` last | a `Submission` | the code |
//! | `record` | a command buffer, a queue and properties first; sync-points and a handle last | a `Submission` | the code |
//! | `record_pocl` | the same without properties | a `Submission` | the code |
//! | `value` | | the value | the value, or its default |
//! | `absent` | | | `CL_INVALID_OPERATION`, for a feature that the device does not have |
//! | `absent_create` | `errcode_ret` | | a null handle and that code |

#[cfg(all(symbol_versions, target_arch = "x86_64"))]
macro_rules! jump(() => ("jmp"));
#[cfg(all(symbol_versions, target_arch = "aarch64"))]
macro_rules! jump(() => ("b"));

macro_rules! stub {
    (@export $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block) => {
        /// # Safety
        /// The arguments must be as the OpenCL specification requires.
        #[cfg_attr(not(symbol_versions), unsafe(no_mangle))]
        pub unsafe extern "C" fn $name($($arg: $type),*) -> $result $body

        // rustc lists what it exports, with no version. So it is not told of this symbol, which `build.rs` lists.
        #[cfg(symbol_versions)]
        std::arch::global_asm!(
            ".pushsection .text",
            ".p2align 2",
            concat!(".globl ", stringify!($name)),
            concat!(".type ", stringify!($name), ", @function"),
            concat!(stringify!($name), ": ", jump!(), " {}"),
            concat!(".size ", stringify!($name), ", . - ", stringify!($name)),
            ".popsection",
            sym $name,
        );
    };
    (@guard $name:ident($subject:ident $(, $rest:ident)*) $body:expr) => {
        guard(stringify!($name), $subject, || $body)
    };
    (status $name:ident($($arg:ident: $type:ty),*) => $body:path) => {
        stub!(@export $name($($arg: $type),*) -> i32 {
            stub!(@guard $name($($arg),*) $body($($arg),*)).err().unwrap_or(0)
        });
    };
    (value $name:ident($($arg:ident: $type:ty),*) -> $result:ty => $body:path) => {
        stub!(@export $name($($arg: $type),*) -> $result {
            stub!(@guard $name($($arg),*) $body($($arg),*)).unwrap_or_default()
        });
    };
    (create $name:ident($($arg:ident: $type:ty),*) -> $object:ty => $body:path) => {
        stub!(@export $name($($arg: $type,)* code: Out<i32>) -> Raw<$object> {
            let object = stub!(@guard $name($($arg),*) {
                check_memory()?;
                let vacancy = Vacancy::new()?;
                $body($($arg),*).map(|object| vacancy.fill(object).into_raw())
            });
            code.write(object.err().unwrap_or(0));
            object.unwrap_or(Raw::NULL)
        });
    };
    (share $name:ident($($arg:ident: $type:ty),*) -> $object:ty => $body:path) => {
        stub!(@export $name($($arg: $type,)* code: Out<i32>) -> Raw<$object> {
            let object = stub!(@guard $name($($arg),*) check_memory().and_then(|()| $body($($arg),*)));
            code.write(object.as_ref().err().copied().unwrap_or(0));
            object.map_or(Raw::NULL, crate::handle::Ref::into_raw)
        });
    };
    (record $name:ident($($arg:ident: $type:ty),*) => $body:expr) => {
        stub!(@export $name(commands: Raw<CommandBuffer>, queue: Raw<Queue>, properties: In<u64>, $($arg: $type,)*
            count: u32, points: In<u32>, point: Out<u32>, handle: Out<Raw<MutableCommand>>) -> i32 {
            let place = command_buffer::Place { commands, queue, properties, count, points, point, handle };
            guard(stringify!($name), commands, || command_buffer::record(place, &|queue| $body(queue, $($arg),*))).err().unwrap_or(0)
        });
    };
    (record_pocl $name:ident($($arg:ident: $type:ty),*) => $body:expr) => {
        stub!(@export $name(commands: Raw<CommandBuffer>, queue: Raw<Queue>, $($arg: $type,)* count: u32, points: In<u32>,
            point: Out<u32>, handle: Out<Raw<MutableCommand>>) -> i32 {
            let place = command_buffer::Place { commands, queue, properties: In(std::ptr::null()), count, points, point, handle };
            guard(stringify!($name), commands, || command_buffer::record(place, &|queue| $body(queue, $($arg),*))).err().unwrap_or(0)
        });
    };
    (address $name:ident($($arg:ident: $type:ty),*) => $body:path) => {
        stub!(@export $name($($arg: $type,)* code: Out<i32>) -> usize {
            let address = stub!(@guard $name($($arg),*) check_memory().and_then(|()| $body($($arg),*)));
            code.write(address.err().unwrap_or(0));
            address.unwrap_or(0)
        });
    };
    (query $name:ident($($arg:ident: $type:ty),*) => $body:path) => {
        stub!(@export $name($($arg: $type,)* capacity: usize, value: Out<u8>, size: Out<usize>) -> i32 {
            stub!(@guard $name($($arg),*) Reply { capacity, value, size }.send($body($($arg),*)?)).err().unwrap_or(0)
        });
    };
    (enqueue $name:ident($($arg:ident: $type:ty),*) => $body:path) => {
        stub!(@export $name(queue: Raw<Queue>, $($arg: $type,)* count: u32, waits: Waits, event: EventOut) -> i32 {
            let body = || {
                let queue = Queue::on_host(queue)?;
                check_memory()?;
                let submission = $body(&queue, $($arg),*)?;
                queue::submit(&queue, submission, queue::Order { count, waits, event })
            };
            guard(stringify!($name), queue, body).err().unwrap_or(0)
        });
    };
    (absent $name:ident()) => {
        stub!(@export $name() -> i32 { guard(stringify!($name), 0, absent).err().unwrap_or(0) });
    };
    (absent_create $name:ident($($arg:ident: $type:ty),*)) => {
        stub!(@export $name($($arg: $type,)* code: Out<i32>) -> usize {
            let _ = ($($arg,)*);
            code.write(stub!(@guard $name($($arg),*) absent()).err().unwrap_or(0));
            0
        });
    };
    // One whose code does not come last or alone is written out below.
    (custom $name:ident()) => {};
}
