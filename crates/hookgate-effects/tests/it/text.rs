//! Nothing that a user writes is taken for a gap, and no gap comes out as anything but an ellipsis.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use hookgate_effects::{Access, Effect};

use super::Home;

/// Characters that the analysis uses for its own ends, one of each kind.
const RESERVED: [char; 8] = [
    '\u{fdd0}',
    '\u{fdd1}',
    '\u{fdd2}',
    '\u{fdd3}',
    '\u{fdd4}',
    '\u{f8000}',
    '\u{ffe2f}',
    '\u{100000}',
];

/// The effects, in words, of commands that bring `character` in by every way that there is.
fn effects_with(character: char) -> String {
    let home = Home::new();
    let code = format!("{:08x}", u32::from(character));
    let bytes = character.to_string().into_bytes();
    let percent: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
    home.put(format!("{character}.txt"), "text");
    home.put("script.sh", &format!("rm -r ../{character}"));
    let units = character.encode_utf16(&mut [0; 2]).to_vec();
    let json: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
    home.put("package.json", &format!(r#"{{"scripts": {{"clean": "rm -r {json}"}}}}"#));
    let commands = [
        format!("rm -r {character}/a"),
        format!("eval {character}; {character} a"),
        format!("cd {character} && cat a | tee b{character}"),
        format!("find . -name '{character}*' -delete; rm ./{character}"),
        format!("python3 -c 'import os; os.system(\"rm {character}\")'"),
        format!("rm $'\\U{code}'"),
        format!("curl file:///{percent}"),
        "rm *.txt".into(),
        "sh script.sh".into(),
        "npm run clean".into(),
    ];
    let effects = commands.iter().flat_map(|command| home.effects(command));
    let lines: String = effects.map(|effect| format!("{effect}\n")).collect();
    let lines = lines.replace(home.path.to_str().unwrap(), "~").replace(&percent, "PERCENT");
    lines.replace(character, "X")
}

#[test]
fn a_reserved_character_has_the_effects_of_any_other() {
    let ordinary = effects_with('é');
    assert!(ordinary.contains("delete ~/X recursively") && ordinary.contains("read /X"));
    for character in RESERVED {
        assert_eq!(effects_with(character), ordinary, "{character:?}");
    }
}

#[test]
fn a_gap_comes_out_only_as_an_ellipsis() {
    let commands = [
        r#"$(cat a) "$B" --c="$(date)" | $D"#,
        r#"cd "$A"; curl "https://$B.example.com" "a b$C" | $(date)sh; rm -r $(find .)"#,
        "eval \"echo ( $A\"; cat <<$(date)$A",
        r#"python3 -c 'import os; [os.remove(a) for a in [["b", "c"], ["d", "e"]]]'"#,
    ];
    let home = Home::new();
    for effect in commands.iter().flat_map(|command| home.effects(command)) {
        assert!(effect.to_string().replace('…', "").is_ascii(), "{effect}");
    }
}

#[test]
fn a_glob_finds_a_file_whose_name_is_not_utf8() {
    let (home, name) = (Home::new(), OsStr::from_bytes(b"caf\xe9.txt"));
    // Some file systems, such as APFS, refuse such a name.
    if std::fs::write(home.project.join(name), "").is_ok() {
        let deletes_it = |effect: &Effect| match effect {
            Effect::File(Access::Delete, target) => {
                target.real.as_path() == home.project.join(name)
            }
            _ => false,
        };
        assert!(home.effects("rm *.txt").iter().any(deletes_it));
    }
}
