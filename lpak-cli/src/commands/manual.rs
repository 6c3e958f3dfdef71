//! Shell completions and the man page, both made from the definitions behind `--help`.

use anyhow::Result;
use clap_mangen::Man;

use crate::output::Output;

pub fn completions(mut lpak: clap::Command, shell: clap_complete::Shell, out: &mut Output) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut lpak, "lpak", &mut script);
    out.bytes(&script)
}

/// One page, with a section for each command.
pub fn man_page(lpak: clap::Command, out: &mut Output) -> Result<()> {
    let mut lpak = lpak.disable_help_subcommand(true);
    lpak.build();
    let (mut page, top) = (Vec::new(), Man::new(lpak.clone()));
    for render in
        [Man::render_title, Man::render_name_section, Man::render_synopsis_section, Man::render_description_section]
    {
        render(&top, &mut page)?;
    }
    out.bytes(&page)?;
    for command in lpak.get_subcommands() {
        let (mut section, man) = (Vec::new(), Man::new(command.clone()));
        for render in [Man::render_description_section, Man::render_synopsis_section, Man::render_options_section] {
            render(&man, &mut section)?;
        }
        let heading = format!(".SH \"LPAK {}\"", command.get_name().to_uppercase());
        let section = String::from_utf8(section)?.replace(".SH DESCRIPTION", &heading);
        out.bytes(section.replace(".SH SYNOPSIS", ".PP").replace(".SH OPTIONS", ".PP").as_bytes())?;
    }
    Ok(())
}
