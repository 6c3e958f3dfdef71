use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::time::Duration;

use lpak_testing::{Scratch, mentions, noise};

use crate::Shell;

/// Serves the scratch folder's `site`.
pub struct Nginx {
    pub url: String,
    process: Child,
}

impl Nginx {
    pub fn start(scratch: &Scratch) -> Nginx {
        Nginx::start_with(scratch, "")
    }

    /// `more` follows the address in the `listen` line.
    fn start_with(scratch: &Scratch, more: &str) -> Nginx {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path temp;")).concat();
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}} http {{ {temporary}
            log_format short '$status $bytes_sent $uri'; access_log access.log short; server {{ listen {address} {more}; root site; }} }}"
        );
        scratch.write("nginx.conf", settings);
        let process = scratch
            .command("/usr/sbin/nginx")
            .arg("-p")
            .arg(&scratch.root)
            .args(["-c", "nginx.conf", "-e", "errors.log"])
            .spawn()
            .unwrap();
        let nginx = Nginx { url: format!("http://{address}"), process };
        let is_up = (0..500).any(|_| {
            TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok()
        });
        assert!(is_up, "nginx did not start");
        nginx
    }

    /// The log since the last call. nginx has one thread, so once it answers again the earlier lines are written.
    fn take_log(&self, scratch: &Scratch) -> Vec<(u16, u64, String)> {
        scratch.sh(&format!("lpak fetch {}/barrier -o unused", self.url)).ends(1, &["404"]);
        let log = scratch.sh("cat access.log; : > access.log").ok();
        let fields = log.lines().filter(|line| !line.contains("barrier")).map(|line| Vec::from_iter(line.split(' ')));
        fields.map(|fields| (fields[0].parse().unwrap(), fields[1].parse().unwrap(), fields[2].into())).collect()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
#[ignore = "second suite: needs nginx, unzip and openarena-data"]
fn an_update_to_100_mb_of_game_data_costs_only_what_changed() {
    let scratch = Scratch::default();
    let nginx = Nginx::start(&scratch);
    let release = format!(
        "lpak pack -o site/game.lpak; lpak publish site; lpak fetch {} -o game; cmp site/game.lpak game/game.lpak",
        nginx.url
    );
    scratch.sh(&format!("mkdir site; unzip -qo '/usr/share/games/openarena/baseoa/pak0.pk3' -d assets; cp -rL /usr/share/games/openarena/baseoa/pak2-players.pk3 assets; {release}")).ok();
    assert!(nginx.take_log(&scratch).iter().any(|(_, sent, _)| *sent > 100_000_000));

    let edited =
        scratch.sh("f=$(find assets -name '*.tga' | sort | sed -n 20p); echo edit >> \"$f\"; cat \"$f\"").stdout.len();
    scratch.write("assets/maps/added.bsp", noise(1, 300_000));
    scratch.sh(&release).ok();
    let index = lpak_format::Header::parse(&scratch.read("site/game.lpak")).unwrap().blobs_offset.get();
    let metadata = scratch.sh("cat site/*.json").stdout.len();
    let (sent, due) = (
        nginx.take_log(&scratch).iter().map(|(_, sent, _)| sent).sum::<u64>(),
        (edited + 300_000 + metadata) as u64 + index,
    );
    println!("sent {sent} bytes for {due} due");
    assert!(sent <= due + due / 10, "{sent} bytes for {due}");
}

#[test]
#[ignore = "second suite: needs nginx"]
fn one_file_of_200_archives_and_then_only_revalidation() {
    let scratch = Scratch::default();
    let nginx = Nginx::start(&scratch);
    for number in 0..200 {
        scratch.write(
            format!("site/m{number}_1.pk3"),
            lpak_testing::zip(&[("DEPS", "m0"), (&format!("maps/{number}"), "map")]),
        );
    }
    let fetch = format!("lpak fetch {0} -o game maps/7 --mirror {0}/barrier", nginx.url);
    mentions(
        scratch.sh(&format!("lpak publish site; {fetch}")).ends(0, &["mirror", "404"]).text(),
        &["200 archives", "fetched m7_1.pk3"],
    );
    let names = Vec::from_iter(nginx.take_log(&scratch).into_iter().map(|(_, _, name)| name));
    assert_eq!(names, ["/lpak-manifest.json", "/lpak-index.json", "/m0_1.pk3", "/m7_1.pk3"]);
    assert_eq!(scratch.json(&format!("{fetch} --json"))["received_bytes"], 0);
    assert_eq!(Vec::from_iter(nginx.take_log(&scratch).into_iter().map(|(status, ..)| status)), [304, 304]);
}

#[test]
#[ignore = "second suite: needs nginx and openssl"]
fn https_trusts_the_authorities_of_the_system_and_no_others() {
    let scratch = Scratch::with(&[("assets/a", "hello")]);
    let request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
    let script = format!(
        "mkdir site authorities; lpak pack -o site/game.lpak; lpak publish site
        {request} -subj /CN=authority -keyout authority.key -out authorities/test.pem
        {request} -subj /CN=host -keyout host.key -out host.pem -CA authorities/test.pem -CAkey authority.key \\
          -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    );
    scratch.sh(&script).ok();
    let nginx = Nginx::start_with(
        &scratch,
        "ssl; ssl_certificate host.pem; ssl_certificate_key host.key; gzip on; gzip_types *",
    );
    let url = nginx.url.replace("http:", "https:");
    let fetch = |variable: &str, url: &str| {
        scratch
            .sh(&format!("unset SSL_CERT_FILE SSL_CERT_DIR; rm -rf game; {variable} lpak fetch {url} -o game assets/a"))
    };
    fetch("", &url).ends(1, &["certificate", "UnknownIssuer"]);
    fetch("SSL_CERT_DIR=authorities", &url.replace("127.0.0.1", "localhost")).ends(1, &["not valid for name"]);
    for variable in ["SSL_CERT_DIR=authorities", "SSL_CERT_FILE=authorities/test.pem"] {
        fetch(variable, &url).ok();
        assert!(scratch.read("game/game.lpak") == scratch.read("site/game.lpak"));
    }
}
