//! Reads a crate's modules as tokens, so that paths inside macros count too. Code for tests alone is left out.

use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// What a module's own text says, without that of the modules inside it.
#[derive(Default)]
pub struct Module {
    /// From the crate's root, whose own path is empty.
    pub path: Vec<String>,
    /// Every path in it as written, with each branch of a `use` tree on its own. A glob ends in `*`.
    pub paths: Vec<Vec<String>>,
    /// The paths of its `use` items, each with the name that it binds.
    pub imports: Vec<(Vec<String>, String)>,
    /// The names of its items.
    pub items: BTreeSet<String>,
    /// The names of its `macro_rules!`, which may be exported to the root.
    pub macros: BTreeSet<String>,
}

const ITEM_KEYWORDS: [&str; 8] = ["const", "enum", "fn", "static", "struct", "trait", "type", "union"];

/// The modules of the crate that has this root file.
pub fn read_crate(root: &Path) -> Vec<Module> {
    let mut modules = Vec::new();
    read_module(tokens_of(root), Vec::new(), root.parent().unwrap(), &mut modules);
    modules
}

fn tokens_of(file: &Path) -> TokenStream {
    std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display())).parse().unwrap()
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

fn braces(token: Option<&TokenTree>) -> Option<&Group> {
    match token {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

fn starts_with_colons(tokens: &[TokenTree]) -> bool {
    is(tokens.first(), ":") && is(tokens.get(1), ":")
}

/// Drops attributes, and the items that `#[cfg(test)]` marks.
fn without_attributes(stream: TokenStream) -> Vec<TokenTree> {
    let (mut kept, mut tokens) = (Vec::new(), stream.into_iter().peekable());
    while let Some(token) = tokens.next() {
        if !is(Some(&token), "#") {
            kept.push(token);
            continue;
        }
        tokens.next_if(|token| is(Some(token), "!"));
        if tokens.next().is_some_and(|attribute| attribute.to_string().replace(' ', "") == "[cfg(test)]") {
            tokens.find(|token| is(Some(token), ";") || braces(Some(token)).is_some());
        }
    }
    kept
}

/// `folder` has the files of the modules inside it.
fn read_module(stream: TokenStream, path: Vec<String>, folder: &Path, all: &mut Vec<Module>) {
    let (tokens, mut module) = (without_attributes(stream), Module { path, ..Module::default() });
    let (mut rest, mut own) = (&tokens[..], Vec::new());
    while let [token, after @ ..] = rest {
        rest = after;
        if is(Some(token), "mod") {
            let (name, inner) = (after[0].to_string(), folder.join(after[0].to_string()));
            let file = || Some(inner.with_extension("rs")).filter(|file| file.exists()).unwrap_or(inner.join("mod.rs"));
            let body = braces(after.get(1)).map_or_else(|| tokens_of(&file()), Group::stream);
            read_module(body, [&module.path[..], &[name]].concat(), &inner, all);
            rest = &after[2..];
            continue;
        }
        own.push(token.clone());
        if is(Some(token), "use") {
            read_path(after, &[], &mut module.imports);
        } else if ITEM_KEYWORDS.iter().any(|keyword| is(Some(token), keyword)) {
            module.items.insert(after[0].to_string());
        } else if is(Some(token), "macro_rules") {
            module.macros.insert(after[1].to_string());
        } else if let (true, Some(input)) = (is(Some(token), "!"), braces(after.first())) {
            // A macro in an item's place is taken to define the first name that it is given.
            module.items.extend(without_attributes(input.stream()).first().map(TokenTree::to_string));
        }
    }
    find_paths(&own, &mut module.paths);
    all.push(module);
}

fn find_paths(mut tokens: &[TokenTree], paths: &mut Vec<Vec<String>>) {
    while let [token, after @ ..] = tokens {
        tokens = match token {
            TokenTree::Ident(_) => {
                let mut branches = Vec::new();
                let rest = read_path(tokens, &[], &mut branches);
                paths.extend(branches.into_iter().map(|(path, _)| path));
                rest
            }
            TokenTree::Group(group) => {
                find_paths(&without_attributes(group.stream()), paths);
                after
            }
            _ => after,
        };
    }
}

/// Reads a path or a `use` tree that continues `prefix`, and gives the tokens after it.
fn read_path<'a>(tokens: &'a [TokenTree], prefix: &[String], out: &mut Vec<(Vec<String>, String)>) -> &'a [TokenTree] {
    let [first, rest @ ..] = tokens else { return tokens };
    if let Some(group) = braces(Some(first)) {
        let inside: Vec<TokenTree> = group.stream().into_iter().collect();
        inside.split(|token| is(Some(token), ",")).for_each(|branch| _ = read_path(branch, prefix, out));
        return rest;
    }
    let mut path = prefix.to_vec();
    path.extend(Some(first.to_string()).filter(|segment| segment != "self" || prefix.is_empty()));
    if starts_with_colons(rest) && !is(rest.get(2), "<") {
        return read_path(&rest[2..], &path, out);
    }
    let name = if is(rest.first(), "as") { rest[1].to_string() } else { path[path.len() - 1].clone() };
    out.push((path, name));
    rest
}
