//! `lanecl lsp`: a language server for OpenCL C, on standard input and output.

mod diagnostics;
mod document;
mod navigation;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use document::Document;
use lanecl_runtime::{Context, Header};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::Failure;
use crate::program::BuildOptions;

/// Serve an editor: diagnostics, signatures, definitions and the vectoriser's remarks
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    build: BuildOptions,
    /// Leave out the vectoriser's remarks
    #[arg(long)]
    no_remarks: bool,
    /// Some editors add this. It changes nothing
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    emulation: crate::emulation::Options,
}

struct Server<'a> {
    options: &'a Options,
    context: Arc<Context>,
    connection: &'a Connection,
    /// By URI.
    documents: BTreeMap<String, Document>,
    /// Whether a text has changed since the documents were analysed.
    is_stale: bool,
}

fn broken(reason: impl std::fmt::Display) -> Failure {
    Failure::new(format!("the editor's connection failed: {reason}"))
}

pub fn run(options: &Options) -> Result<i32, Failure> {
    let context = Context::with_settings(options.emulation.settings()?);
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": {},
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
    });
    connection.initialize(capabilities).map_err(broken)?;
    let server = Server { options, context, connection: &connection, documents: BTreeMap::new(), is_stale: false };
    let exit_code = server.serve()?;
    drop(connection);
    threads.join().map_err(broken).map(|()| exit_code)
}

impl Server<'_> {
    /// Gives the exit code, which the protocol makes 1 if the editor has left without a `shutdown`.
    fn serve(mut self) -> Result<i32, Failure> {
        for message in &self.connection.receiver {
            match message {
                Message::Request(request) if self.connection.handle_shutdown(&request).map_err(broken)? => {
                    return Ok(0);
                }
                Message::Request(request) => {
                    self.refresh()?;
                    self.send(self.answer(request))?;
                }
                Message::Notification(notification) => self.take_note(notification)?,
                Message::Response(_) => {}
            }
            // While keystrokes are waiting, an analysis would be out of date before it was shown.
            if self.connection.receiver.is_empty() {
                self.refresh()?;
            }
        }
        Ok(1)
    }

    fn send(&self, message: impl Into<Message>) -> Result<(), Failure> {
        self.connection.sender.send(message.into()).map_err(broken)
    }

    fn publish(&self, uri: &str, diagnostics: Vec<Value>) -> Result<(), Failure> {
        self.send(Notification::new(
            "textDocument/publishDiagnostics".into(),
            json!({ "uri": uri, "diagnostics": diagnostics }),
        ))
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> Result<(), Failure> {
        let Some(uri) = params["textDocument"]["uri"].as_str() else { return Ok(()) };
        let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method.as_str(), changed.unwrap_or(&params["textDocument"])["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.documents.insert(uri.into(), Document::new(uri, text));
            }
            ("textDocument/didClose", _) => {
                self.documents.remove(uri);
                self.publish(uri, Vec::new())?;
            }
            _ => {}
        }
        self.is_stale = true;
        Ok(())
    }

    /// Any open file may be a header of the others, so a change concerns them all.
    fn refresh(&mut self) -> Result<(), Failure> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let texts = Vec::from_iter(self.documents.values().map(|it| (it.name.clone(), it.text.clone())));
        let headers = Vec::from_iter(texts.iter().map(|(name, text)| Header { name, source: text.as_bytes() }));
        for document in self.documents.values_mut() {
            document.analyse(&self.context, &self.options.build, &headers);
        }
        for (uri, document) in &self.documents {
            let mut all = diagnostics::of(document, &self.documents);
            if !self.options.no_remarks {
                all.extend(diagnostics::remarks(
                    document,
                    &document.remarks(&self.context, &self.options.build, &headers),
                ));
            }
            self.publish(uri, all)?;
        }
        Ok(())
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let find = match method.as_str() {
            "textDocument/definition" => navigation::definition,
            "textDocument/hover" => navigation::hover,
            "textDocument/completion" => navigation::completion,
            "textDocument/signatureHelp" => navigation::signature_help,
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("lanecl does not serve {method}"),
                );
            }
        };
        let document = params["textDocument"]["uri"].as_str().and_then(|uri| self.documents.get(uri));
        let cursor =
            document.and_then(|document| navigation::Cursor::new(document, &self.documents, &params["position"]));
        Response::new_ok(id, cursor.and_then(|cursor| find(&cursor)))
    }
}
