version: "2"

run:
  build-tags: [agents, dist]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read, and printing to a terminal, have no failure to act on.
        # Where a file was written, the error of Close is returned.
        - (*os.File).Close
        - (*os.Root).Close
        - (io.Closer).Close
        - (*io.PipeReader).Close
        - (io/fs.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*net.conn).Close
        - (*crypto/tls.Conn).Close
        - (*github.com/jsimonetti/rtnetlink/v2.Conn).Close
        - golang.org/x/sys/unix.Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
