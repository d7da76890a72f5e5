// A module inside each marked Rust function. Its events are those of marks.py.
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

static CALLS: AtomicUsize = AtomicUsize::new(0);
static VALUES: AtomicUsize = AtomicUsize::new(0);

fn is_building() -> bool {
    std::env::var_os("GATE_BUILDING").is_some()
}

fn say(number: usize, event: &str, text: &str) {
    let line = format!("gate-evidence\t{}\t{}\t{}\n", number, event, text);
    let _ = match std::fs::OpenOptions::new().append(true).open("REPORT") {
        Ok(mut file) => file.write_all(line.as_bytes()),
        Err(_) => std::io::stderr().write_all(line.as_bytes()),
    };
}

// Whether the function is to be broken.
pub fn enter(number: usize, mode: &str) -> bool {
    if CALLS.fetch_add(1, Ordering::Relaxed) == 0 && !is_building() {
        say(number, "ran", "");
        if mode != "watch" && mode != "skew" {
            say(number, "broke", "");
        }
    }
    mode != "watch" && !is_building()
}

// A closure that is called only once may give away what it borrowed.
pub fn once<T>(body: impl FnOnce() -> T) -> T {
    body()
}

pub fn choose<T: std::fmt::Debug + PartialEq>(number: usize, breaks: bool, is_whole: bool, value: T, other: T) -> T {
    if value != other && VALUES.fetch_add(1, Ordering::Relaxed) < 4 && !is_building() {
        let shown = format!("{:?}", value);
        if breaks {
            say(number, "broke", &format!("{}\t{:?}", shown, other));
        } else {
            say(number, "value", &shown);
        }
        if is_whole {
            say(number, "literal", &shown);
        }
    }
    if breaks { other } else { value }
}

pub fn text(text: &str) -> String {
    // Another host or folder would be somebody else's.
    let host = text.split(':').next().unwrap_or("");
    let is_address = host == "localhost" || host.parse::<std::net::Ipv4Addr>().is_ok() || text.contains("://");
    if is_address || text.starts_with('/') || text.starts_with("../") || text.starts_with("~/") {
        return text.to_string();
    }
    let next = |letter: char| match letter {
        'z' => 'a',
        'Z' => 'A',
        '9' => '0',
        _ if letter.is_ascii_alphanumeric() => (letter as u8 + 1) as char,
        _ => letter,
    };
    let other: String = text.chars().map(next).collect();
    if other == text { other + "x" } else { other }
}
