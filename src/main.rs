fn main() -> std::process::ExitCode {
    socc::run_command_line()
}
