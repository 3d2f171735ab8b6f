//! Which of a crate's top-level modules use which.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::Module;

/// For each top-level module, the others that it uses, each with one name that it takes from there.
pub type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// For each name at the crate's root, the top-level module that it comes from. `None` if it is from no module.
type RootNames = BTreeMap<String, Option<String>>;

pub fn graph(modules: &[Module]) -> Graph {
    let (root, mut graph) = (root_names(modules), Graph::new());
    for module in modules {
        let Some(top) = module.path.first() else { continue };
        for name in names_from_root(module, &root) {
            let source = root.get(name).unwrap_or_else(|| panic!("{top} uses crate::{name}, whose source is unknown"));
            if let Some(source) = source.as_ref().filter(|&source| source != top) {
                graph.entry(top.clone()).or_default().entry(source.clone()).or_insert_with(|| name.clone());
            }
        }
    }
    graph
}

fn root_names(modules: &[Module]) -> RootNames {
    let root = modules.iter().find(|module| module.path.is_empty()).unwrap();
    let find = |path: &[String]| modules.iter().find(|module| module.path == path);
    let mut names = RootNames::new();
    for module in modules {
        names.extend(module.macros.iter().map(|name| (name.clone(), module.path.first().cloned())));
    }
    for (path, name) in &root.imports {
        let path = if matches!(&path[0][..], "crate" | "self") { &path[1..] } else { &path[..] };
        let source = find(&path[..1]).map(|_| path[0].clone());
        match find(&path[..path.len() - 1]).filter(|_| name == "*") {
            Some(globbed) => names.extend(exports(globbed, modules).map(|name| (name.clone(), source.clone()))),
            None => _ = names.insert(name.clone(), source),
        }
    }
    names.extend(root.items.iter().map(|name| (name.clone(), None)));
    names.extend(modules.iter().filter_map(|module| module.path.first()).map(|top| (top.clone(), Some(top.clone()))));
    names
}

/// What a glob of a module may give: its own items, and those that it imports from the modules inside it.
fn exports<'a>(module: &'a Module, modules: &'a [Module]) -> impl Iterator<Item = &'a String> {
    let imports = |name: &&String| module.imports.iter().any(|(_, bound)| bound == *name || bound == "*");
    let inner = modules.iter().filter(|inner| inner.path.starts_with(&module.path));
    module.items.iter().chain(inner.flat_map(|inner| &inner.items).filter(imports))
}

/// The names that a module looks up at the crate's root: by a path, or after a glob of the root by mentioning them.
fn names_from_root<'a>(module: &'a Module, root: &RootNames) -> BTreeSet<&'a String> {
    let after_root = |path: &'a Vec<String>| {
        let supers = path.iter().take_while(|segment| *segment == "super").count();
        if path[0] == "crate" { path.get(1) } else { path.get(supers).filter(|_| supers == module.path.len()) }
    };
    let mut names: BTreeSet<&String> = module.paths.iter().filter_map(after_root).collect();
    if names.remove(&"*".to_owned()) {
        let is_own = |name: &String| module.items.contains(name) || module.imports.iter().any(|(_, own)| own == name);
        // A module's name alone is a variable's.
        let is_variable = |path: &[String]| path.len() == 1 && root[&path[0]].as_ref() == Some(&path[0]);
        let mentioned = module.paths.iter().filter(|path| root.contains_key(&path[0]) && !is_variable(path));
        names.extend(mentioned.map(|path| &path[0]).filter(|name| !is_own(name)));
    }
    names
}

/// One cycle for each edge that a depth-first search finds to close one, as in `a (uses B) -> b (uses A) -> a`.
pub fn cycles(graph: &Graph) -> Vec<String> {
    fn visit<'a>(graph: &'a Graph, path: &mut Vec<&'a str>, done: &mut BTreeSet<&'a str>, found: &mut Vec<String>) {
        let (&module, earlier) = path.split_last().unwrap();
        if let Some(start) = earlier.iter().position(|&other| other == module) {
            let step = |pair: &[&str]| format!("{} (uses {}) -> ", pair[0], graph[pair[0]][pair[1]]);
            found.push(path[start..].windows(2).map(step).collect::<String>() + module);
        } else if done.insert(module) {
            for used in graph.get(module).into_iter().flat_map(BTreeMap::keys) {
                path.push(used);
                visit(graph, path, done, found);
                path.pop();
            }
        }
    }
    let (mut done, mut found) = (BTreeSet::new(), Vec::new());
    graph.keys().for_each(|module| visit(graph, &mut vec![module], &mut done, &mut found));
    found
}
