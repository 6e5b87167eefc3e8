package audit

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
)

// spool is a temporary copy of a stream. The stream may hold Secrets, so the copy is encrypted with a key that
// never leaves memory.
type spool struct {
	name  string
	file  *os.File
	size  int64
	block cipher.Block
}

func newSpool(name string, in io.Reader) (*spool, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "willrun-audit-")
	if err != nil {
		return nil, fmt.Errorf("an audit reads %s more than once, and cannot keep a copy: %w", name, err)
	}
	// Where an open file can lose its name, nothing is left behind by a kill.
	_ = os.Remove(file.Name())
	s := &spool{name: name, file: file, block: block}
	if s.size, err = io.Copy(cipher.StreamWriter{S: s.stream(), W: file}, in); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), s.close())
	}
	return s, nil
}

// stream needs no nonce, since the key encrypts one text only.
func (s *spool) stream() cipher.Stream { return cipher.NewCTR(s.block, make([]byte, aes.BlockSize)) }

func (s *spool) reader() io.Reader {
	return cipher.StreamReader{S: s.stream(), R: io.NewSectionReader(s.file, 0, s.size)}
}

func (s *spool) close() error {
	err := s.file.Close()
	_ = os.Remove(s.file.Name()) // It is gone already, except on Windows.
	return err
}
