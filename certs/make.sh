#!/usr/bin/env bash
# Makes throw-away certificates for local runs: DIR/NAME.crt and DIR/NAME.key, signed by DIR/ca.crt.
# The CA is made on first use. A certificate is good for loopback, as a server and as a client.
#
#   certs/make.sh DIR NAME [DNS:extra.name | IP:10.0.0.1]...
#
# DAYS sets the lifetime (7), and SUBJECT the subject (/CN=NAME).
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 DIR NAME [DNS:name | IP:address]..." >&2; exit 2; }
name=$2
umask 077
mkdir -p "$1"
cd "$1"
shift 2

quietly() { local output; output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }; }
new_key() { quietly openssl ecparam -name prime256v1 -genkey -noout -out "$1.key"; }
# sign NAME SUBJECT EXTENSIONS DAYS SIGNER_FLAGS...
sign() {
  quietly openssl req -new -key "$1.key" -subj "$2" -out "$1.csr"
  printf '%b\n' "$3" > "$1.ext"
  quietly openssl x509 -req -sha256 -in "$1.csr" -extfile "$1.ext" -days "$4" \
    -set_serial "0x$(openssl rand -hex 8)" -out "$1.crt" "${@:5}"
  rm "$1.csr" "$1.ext"
}

if [ ! -f ca.crt ]; then
  new_key ca
  sign ca '/CN=paasgate throw-away CA' 'basicConstraints=critical,CA:true\nkeyUsage=critical,keyCertSign' 365 -signkey ca.key
fi

names=DNS:localhost,IP:127.0.0.1
for extra in "$@"; do names+=",$extra"; done
new_key "$name"
sign "$name" "${SUBJECT:-/CN=$name}" "subjectAltName=$names\nextendedKeyUsage=serverAuth,clientAuth" "${DAYS:-7}" -CA ca.crt -CAkey ca.key
