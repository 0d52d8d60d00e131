const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("socc").get("path"), args: ["lsp"] };
  client = new LanguageClient("socc", server, { documentSelector: [{ language: "socc" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
