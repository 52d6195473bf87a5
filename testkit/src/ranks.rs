//! Starts the running program again as the ranks of an MPI job on this machine.

use std::env;
use std::process::Command;

const MARK: &str = "SEQPACK_IS_RANK";

/// Whether [`mpirun`] started this process.
pub fn is_rank() -> bool {
    env::var_os(MARK).is_some()
}

/// Runs this program with `arguments` on `ranks` ranks, for `seconds` at most, and tells whether it succeeded.
///
/// `MPIRUN` names another launcher. Open MPI's options are given as variables, which other MPIs ignore.
pub fn mpirun(ranks: usize, seconds: u32, arguments: &[String]) -> bool {
    let launcher = env::var_os("MPIRUN").unwrap_or("mpirun".into());
    let mut command = Command::new(&launcher);
    for (name, value) in [
        ("MPIEXEC_TIMEOUT", &*seconds.to_string()),
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        (MARK, "1"),
    ] {
        command.env(name, env::var_os(name).unwrap_or(value.into()));
    }
    command.args(["-n", &ranks.to_string()]).arg(env::current_exe().expect("a program has a path")).args(arguments);
    command.status().unwrap_or_else(|error| panic!("cannot run {}: {error}", launcher.display())).success()
}
