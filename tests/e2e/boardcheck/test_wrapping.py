"""Roots as people have them: in containers, in a top directory, and across partitions."""

import gzip
import hashlib
import io
import json
import os
import shutil
import tarfile
import zipfile

import pytest
from support.harness import must
from support.images import causes, disk, ext4, fat, packed, preflight, squashfs, tar
from support.plugins import build, calls, defines

from boardcheck.test_input import board, refusal, root  # noqa: F401

# ruff: noqa: F811 (the fixtures above are parameters below)
MISSING = [("library-not-found", "error")]


def archive(files):
    """A text stands for a symbolic link, and None for a directory."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as out:
        for name, contents in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(contents, bytes):
                entry.size = len(contents)
            else:
                entry.type = tarfile.SYMTYPE if contents else tarfile.DIRTYPE
                entry.linkname = contents or ""
            out.addfile(entry, io.BytesIO(contents) if entry.size else None)
    return data.getvalue()


def configuration(platform="amd64", environment=()):
    return json.dumps({"architecture": platform, "config": {"Env": environment}}).encode()


def docker_save(images):
    files, listing = {}, []
    for tag, (settings, layers) in images.items():
        paths = [f"{tag}{number}/layer.tar" for number in range(len(layers))]
        files |= dict(zip(paths, layers)) | {f"{tag}.json": settings}
        listing.append({"Config": f"{tag}.json", "RepoTags": [tag], "Layers": paths})
    return files | {"manifest.json": json.dumps(listing).encode()}


def oci(images):
    files = {"oci-layout": b"{}"}

    def blob(data):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"digest": f"sha256:{digest}"}

    manifests = [
        blob({"config": blob(settings), "layers": [blob(gzip.compress(it, 1)) for it in layers]})
        for settings, layers in [*images.values(), (configuration("unknown"), [b"{}"])]
    ]
    index = {"manifests": [blob({"manifests": [{"digest": "sha256:absent"}, *manifests]})]}
    return files | {"index.json": json.dumps(index).encode()}


def saved(files, path):
    path.write_bytes(archive(files))
    return path


@pytest.fixture
def leaf(tmp_path):
    return build(tmp_path / "libleaf.so", defines("leaf")).read_bytes()


@pytest.fixture
def base(root, leaf, tmp_path):
    """A layer with a library that needs libleaf.so, which it lacks."""
    build(root / "opt/user.so", calls("leaf"), f"-L{tmp_path}", "-lleaf")
    return tar(root, tmp_path / "base.tar").read_bytes()


@pytest.mark.parametrize("layout", [docker_save, oci])
def test_layers_and_whiteouts(board, base, leaf, layout, tmp_path):
    adds, opaque = {"usr/lib/libleaf.so": leaf}, {"usr/lib/.wh..wh..opq": b""}
    for layers, expected in [
        ([{}, adds], []),
        ([adds, {"usr/lib/.wh.libleaf.so": b""}], MISSING),
        ([adds, {"usr/.wh.lib": b""}], MISSING),
        ([adds, opaque], MISSING),
        ([adds, adds | opaque], []),
        ([adds, adds | {"usr/.wh.lib": b""}], []),
        ([adds, {"usr/lib/other": b"", "usr/.wh..wh..opq": b""}], MISSING),
        ([adds, {"usr/lib": "/nowhere"}], MISSING),
        ([{"srv/libleaf.so": leaf, "usr/lib": "/srv"}, {"usr/.wh.lib": b""}, adds], []),
        ([{"usr/lib/libleaf.so/file": b""}, adds], []),
    ]:
        files = layout({"app": (configuration(), [base, *map(archive, layers)])})
        assert causes(preflight(board, saved(files, tmp_path / "a.tar"))) == expected, layers


def test_a_container_as_a_directory_with_its_own_library_path(board, base, leaf, tmp_path):
    settings = configuration(environment=["LD_LIBRARY_PATH=/srv"])
    image = saved(oci({"": (settings, [base, archive({"srv/libleaf.so": leaf})])}), tmp_path / "a")
    must("tar", "-xf", image, f"--one-top-level={tmp_path}/layout")
    for each in tmp_path / "layout", packed(image, "gzip"):
        assert causes(preflight(board, each)) == []


def test_a_whiteout_deletes_nothing_outside(board, base, tmp_path):
    (tmp_path / "kept").write_text("")
    names = ["way/.wh.kept", "way/.wh..wh..opq", ".wh...", ".wh..", f"../..{tmp_path}/.wh.kept"]
    layers = [base, archive({"way": str(tmp_path)}), archive(dict.fromkeys(names, b""))]
    image = saved(docker_save({"app": (configuration(), layers)}), tmp_path / "a.tar")
    assert (causes(preflight(board, image)), (tmp_path / "kept").exists()) == (MISSING, True)


def test_the_choice_of_a_platform(board, base, leaf, tmp_path):
    whole = [base, archive({"usr/lib/libleaf.so": leaf})]
    images = {"old": (configuration("arm64"), [base]), "new": (configuration(), whole)}
    both = saved(oci(images), tmp_path / "both.tar")
    assert causes(preflight(board, both)) == []
    assert causes(preflight(board, both, "--platform=linux/arm64/v8")) == MISSING
    assert "only for linux/arm64 and linux/amd64" in refusal("imx6", both)
    twins = saved(docker_save(images | {"old": (configuration(), [base])}), tmp_path / "twins.tar")
    assert "several images, linux/amd64 (old) and linux/amd64 (new)" in refusal(board, twins)
    assert causes(preflight(board, twins, "--platform=new")) == []
    assert "no container image" in refusal(board, tmp_path / "base.tar", "--platform=arm64")


def test_a_damaged_container(board, base, tmp_path):
    files = docker_save({"app": (configuration(), [base])})
    for change, words in [
        ({"app0/layer.tar": base[:5000]}, "truncated"),
        ({"app0/layer.tar": None}, "app0/layer.tar is missing"),
        ({"app.json": b"{"}, "app.json is not JSON"),
    ]:
        assert words in refusal(board, saved(files | change, tmp_path / "a.tar"))
    circle = json.dumps({"manifests": [{"digest": "a:b"}] * 2}).encode()
    files = {"oci-layout": b"{}", "index.json": circle, "blobs/a/b": circle}
    assert "damaged container" in refusal(board, saved(files, tmp_path / "a.tar"))


def test_a_root_in_a_top_directory_keeps_its_links(board, root, base, leaf, tmp_path):
    (root / "opt/leaf").write_bytes(leaf)
    os.link(root / "opt/leaf", root / "opt/again")
    (root / "lib/libleaf.so").symlink_to("/opt/again")
    shutil.copytree(root, tmp_path / "top/release-1/rootfs", symlinks=True)
    (tmp_path / "top/release-1/README").write_text("Flash me.")
    must("tar", "-cf", tmp_path / "a.tar", "-C", tmp_path, "root")
    for image in tmp_path / "a.tar", tmp_path / "top", tar(tmp_path / "top", tmp_path / "b.tar"):
        assert preflight(board, image)["checks"] == preflight(board, root)["checks"]


def test_a_disk_behind_other_files(board, root, base, tmp_path):
    image = disk(tmp_path / "a.img", "dos", ext4(root, tmp_path / "1", 8))
    xz = packed(shutil.copy(image, tmp_path / "b.img"), "xz")
    for members in {"v1/sd.bin": image, "v1/boot.img": fat(tmp_path / "fat")}, {"sd.img.xz": xz}:
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as out:
            out.writestr("README.txt", "Flash me.")
            for name, path in members.items():
                out.write(path, name)
        assert causes(preflight(board, tmp_path / "a.zip")) == MISSING
    two = saved(dict.fromkeys(["a.img", "b.img"], image.read_bytes()), tmp_path / "two.tar")
    assert "several images, a.img and b.img" in refusal(board, two)


def test_a_second_partition_is_read_where_it_is_mounted_or_is_a_gap(board, root, leaf, tmp_path):
    build(tmp_path / "extra/lib/user.so", calls("leaf"), f"-L{tmp_path}", "-lleaf")
    (tmp_path / "extra/bin").mkdir()
    second = ext4(tmp_path / "extra", tmp_path / "second", 8)
    must("/sbin/e2label", second, "my data")
    (root / "etc").mkdir()

    def check(line, other=second):
        (root / "etc/fstab").write_text(f"# A comment.\n/dev/sda1 / ext4 defaults\n{line}\n")
        (tmp_path / "first").unlink(missing_ok=True)
        image = disk(tmp_path / "a.img", "gpt", ext4(root, tmp_path / "first", 8), other)
        report = preflight(board, image)
        return [f["files"] for f in report["findings"]], [gap["what"] for gap in report["gaps"]]

    uuid = must("/sbin/blkid", "-p", "-o", "value", "-s", "UUID", second)
    for device in r"LABEL=my\040data", f"UUID={uuid}", "/dev/mmcblk0p2", "/dev/sda2":
        assert check(f"{device} /opt/x ext4 defaults 0 2") == ([["/opt/x/lib/user.so"]], [])
    assert check("/dev/vda2 /usr squashfs ro", squashfs(tmp_path / "extra", tmp_path / "sq")) == (
        [["/usr/lib/user.so"]],
        [],
    )
    assert check("") == ([], [f"partition 2 of {tmp_path}/a.img"])
    assert check("LABEL=other /opt ext4 defaults", fat(tmp_path / "fat")) == ([], ["/opt"])
    assert check("/dev/sda2 /srv vfat defaults", tmp_path / "fat") == ([], ["/srv"])
