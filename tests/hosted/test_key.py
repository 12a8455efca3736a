import pytest

from relica.cli.commands.key import key
from relica.errors import SetupError


def test_a_new_key_is_private_unprinted_and_never_overwritten(tmp_path, capsys):
    file, other = tmp_path / "key", tmp_path / "other"
    key(file)
    key(other)
    secret = file.read_text().strip()
    assert len(secret) >= 43
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(SetupError, match="exists"):
        key(file)
    with pytest.raises(SetupError, match="different keys") as caught:
        key(file, same_as=other)
    assert file.read_text().strip() == secret
    assert secret not in capsys.readouterr().out + str(caught.value)


@pytest.mark.parametrize(
    "copy",
    ["s3cret=", "\ufeffs3cret=\r\n\r\n", 'PORT=1\nexport RELICA_SECRET="s3cret="\n# Keep it.'],
)
def test_a_copy_is_the_same_however_it_was_saved(tmp_path, capsys, copy):
    (tmp_path / "a").write_text("s3cret=\n")
    (tmp_path / "b").write_bytes(copy.encode())
    key(tmp_path / "a", same_as=tmp_path / "b")
    key(tmp_path / "a", fingerprint=True)
    key(tmp_path / "b", fingerprint=True)
    verdict, first, second = capsys.readouterr().out.splitlines()
    assert verdict.endswith("the same key")
    assert first == second
    assert "s3cret" not in verdict + first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "one key"),
        (b"a\nb", "one key"),
        ("a".encode("utf-16"), "UTF-8"),
        (None, "cannot read"),
    ],
)
def test_a_file_with_no_key_is_never_called_the_same(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a").write_bytes(content)
    with pytest.raises(SetupError, match=cause):
        key(tmp_path / "a", same_as=tmp_path / "a")
