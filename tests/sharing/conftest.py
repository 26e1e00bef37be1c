import pytest

from tests.projects import dvc


class FolderRemote:
    def __init__(self, folder):
        self.url, self._folder = str(folder), folder

    def contents(self):
        return [path.read_bytes() for path in self._folder.rglob("*") if path.is_file()]


class BucketRemote:
    url = "s3://padflow/store"

    def __init__(self):
        import boto3

        self._bucket = boto3.resource("s3").create_bucket(Bucket="padflow")

    def contents(self):
        return [item.get()["Body"].read() for item in self._bucket.objects.all()]

    def empty(self):
        self._bucket.objects.all().delete()


@pytest.fixture(params=["folder", "s3"])
def remote(request, tmp_path, monkeypatch):
    """An empty DVC remote: a folder, or a bucket of an S3 server on loopback."""
    if request.param == "folder":
        yield FolderRemote(tmp_path / "remote")
        return
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    bucket = BucketRemote()
    yield bucket
    bucket.empty()
    server.stop()


@pytest.fixture
def with_remote(copy_of_finished, remote):
    dvc("remote", "add", "--default", "storage", remote.url, cwd=copy_of_finished)
    return copy_of_finished
