fn main() -> std::process::ExitCode {
    socc::run_command_line(std::env::args_os()).into()
}
