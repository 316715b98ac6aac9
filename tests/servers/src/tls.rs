//! Throw-away certificates.

use std::process::Command;

use tempfile::TempDir;

use crate::run;

const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";

/// `ca.crt`; and `server.crt` and `server.key`, which it signed for 127.0.0.1 and which serve
/// clients too.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn generate() -> Self {
        Self::signed_by("ec -pkeyopt ec_paramgen_curve:P-256", "sha256")
    }

    /// The same with another kind of key and hash, as `openssl req` names them.
    pub fn signed_by(key: &str, hash: &str) -> Self {
        let request = format!("req -x509 -newkey {key} -{hash} -nodes -days 2");
        Self::from_commands(&[
            &format!("{request} -subj /CN=ca -keyout ca.key -out ca.crt"),
            &format!(
                "{request} -subj /O=server -keyout server.key -out server.crt -CA ca.crt \
                 -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
            ),
        ])
    }

    /// The same files, where the server's certificate has the common name `localhost`, and
    /// `extension`.
    pub fn with_common_name(extension: &str) -> Self {
        Self::from_commands(&[
            &format!("req -x509 {NEW_KEY} -subj /CN=ca -keyout ca.key -out ca.crt"),
            &format!(
                "req -x509 {NEW_KEY} -subj /CN=localhost -keyout server.key -out server.crt \
                 -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext {extension}"
            ),
        ])
    }

    /// Only `server.crt` and `server.key`, as most guides make them: with a common name alone.
    pub fn self_signed(name: &str) -> Self {
        Self::from_commands(&[&format!(
            "req -x509 {NEW_KEY} -subj /CN={name} -keyout server.key -out server.crt"
        )])
    }

    /// The same in X.509 version 1, which has no extensions.
    pub fn version_1() -> Self {
        let made = Self::from_commands(&[
            "req -new -newkey rsa:2048 -nodes -subj /CN=old -keyout server.key -out request",
            "x509 -req -in request -signkey server.key -days 2 -out server.crt",
        ]);
        let text =
            run(Command::new("openssl").args(["x509", "-text", "-in", &made.path("server.crt")]));
        assert!(text.contains("Version: 1"), "{text}");
        made
    }

    /// As [`Self::generate`], but `middle.crt` stands between the CA and the server.
    pub fn with_an_intermediate() -> Self {
        Self::from_commands(&[
            &format!("req -x509 {NEW_KEY} -subj /CN=ca -keyout ca.key -out ca.crt"),
            &format!(
                "req -x509 {NEW_KEY} -subj /CN=middle -keyout middle.key -out middle.crt \
                 -CA ca.crt -CAkey ca.key"
            ),
            &format!(
                "req -x509 {NEW_KEY} -subj /O=server -keyout server.key -out server.crt \
                 -CA middle.crt -CAkey middle.key -addext basicConstraints=CA:FALSE"
            ),
        ])
    }

    /// The text of a revocation list that `issuer`, such as `ca`, signs. `dates` are options of
    /// `openssl ca`.
    pub fn revocation_list(&self, issuer: &str, revoked: Option<&str>, dates: &str) -> String {
        let settings = "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ncrlnumber=number\n\
                        default_md=sha256\ndefault_crl_days=2\n";
        for (name, text) in [("settings", settings), ("index", ""), ("number", "01\n")] {
            std::fs::write(self.path(name), text).unwrap();
        }
        let ca = format!("ca -config settings -cert {issuer}.crt -keyfile {issuer}.key");
        if let Some(name) = revoked {
            self.openssl(&format!("{ca} -revoke {name}.crt"));
        }
        self.openssl(&format!("{ca} -gencrl {dates}")) + "\n"
    }

    fn from_commands(commands: &[&str]) -> Self {
        let made = Self(tempfile::tempdir().unwrap());
        for command in commands {
            made.openssl(command);
        }
        made
    }

    fn openssl(&self, command: &str) -> String {
        run(Command::new("openssl").current_dir(self.0.path()).args(command.split_whitespace()))
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }
}
