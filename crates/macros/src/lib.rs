//! `include_kernels!`, which the `lanecl` crate exports and documents.

#![forbid(unsafe_code)]

mod file;
mod kernels;
mod names;
mod records;

use std::path::{Path, PathBuf};

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

/// The front end's frames are large when it is not optimised. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 256 << 20;
const USAGE: &str = r#"expected a path, and perhaps options: include_kernels!("blur.cl", options = "-D N=16")"#;

#[proc_macro]
pub fn include_kernels(input: TokenStream) -> TokenStream {
    let tokens = flattened(input);
    let span = tokens.first().map_or(Span::call_site(), TokenTree::span);
    let Some((path, options)) = arguments(&tokens) else { return error(USAGE, span) };
    let folder = folder_of(span);
    let work = move || file::File::read(&folder, &path, &options).map(|file| expand(&file));
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    let outcome = thread.map_err(|reason| format!("cannot start a thread: {reason}"));
    match outcome.and_then(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))) {
        Ok(text) => text.parse().expect("the expansion is Rust"),
        Err(message) => error(&message, span),
    }
}

fn expand(file: &file::File) -> String {
    let types = records::Types::new(&file.interface.records);
    types.definitions() + &kernels::definition(file, &types)
}

/// What another macro passes on is wrapped in invisible brackets.
fn flattened(input: TokenStream) -> Vec<TokenTree> {
    let open = |token: TokenTree| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => flattened(group.stream()),
        token => vec![token],
    };
    input.into_iter().flat_map(open).collect()
}

/// The path and the options.
fn arguments(tokens: &[TokenTree]) -> Option<(String, String)> {
    let string = |token: &TokenTree| Some(litrs::StringLit::parse(token.to_string()).ok()?.into_value());
    let words = Vec::from_iter(tokens.iter().map(TokenTree::to_string));
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [_] | [_, ","] => Some((string(&tokens[0])?, String::new())),
        [_, ",", "options", "=", _] | [_, ",", "options", "=", _, ","] => {
            Some((string(&tokens[0])?, string(&tokens[4])?))
        }
        _ => None,
    }
}

/// That of the file with the call. An editor's analysis may not say which that is.
fn folder_of(span: Span) -> PathBuf {
    let guess = || Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("src");
    span.local_file().and_then(|file| Some(file.parent()?.to_owned())).unwrap_or_else(guess)
}

fn error(message: &str, span: Span) -> TokenStream {
    let message = TokenTree::from(Literal::string(message.trim_end()));
    let tokens: [TokenTree; 3] = [
        Ident::new("compile_error", span).into(),
        Punct::new('!', Spacing::Alone).into(),
        Group::new(Delimiter::Brace, message.into()).into(),
    ];
    let place = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(place).collect()
}
