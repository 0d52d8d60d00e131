-- Neovim 0.8 or later. Copy this file to ~/.config/nvim/plugin/.

-- `.spec` also means an RPM recipe; this takes the ending over.
vim.filetype.add({ extension = { spec = "socc" } })

vim.api.nvim_create_autocmd("FileType", {
  pattern = "socc",
  callback = function()
    vim.bo.commentstring = "// %s"
    vim.bo.shiftwidth = 2
    vim.bo.expandtab = true
    vim.lsp.start({ name = "socc", cmd = { "socc", "lsp" } })
  end,
})
