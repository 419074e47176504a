"""What only a real GPU can show. The other tests of scoring also use one where there is one."""

import pytest
import torch
import torchvision
from networks import direct, method, same, small
from pytest import approx

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def test_a_deep_network_gives_what_it_gives_on_the_cpu(scored):
    torch.manual_seed(0)
    model = torchvision.models.resnet18(num_classes=3).eval()
    data = torch.randn(200, 3, 64, 64), torch.arange(200) % 3
    on_cpu = scored(model, data, device="cpu")[1]
    result, on_gpu = scored(model, data, device="cuda")
    assert on_gpu == approx(on_cpu, abs=1e-5)
    assert "in float32" in method(result)
    assert scored(model, data, device="cuda", half=True)[1] == approx(on_cpu, abs=0.01)


def test_images_get_the_pixels_that_they_get_on_the_cpu(scored, photos):
    model = small().eval()
    assert same(scored(model, device="cuda")[1], direct(model, photos))


@pytest.mark.parametrize(("home", "device"), [("cuda", "auto"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_live_model_stays_where_it_was(scored, home, device):
    model = small().to(home)
    scored(model, device=device)
    assert {weights.device.type for weights in model.parameters()} == {home}


@pytest.mark.parametrize(("home", "device"), [("cuda", "cpu"), ("cpu", "cuda")])
@pytest.mark.parametrize("form", ["m.pt", "m.pt2", "frozen.pt"])
def test_a_model_saved_on_one_device_runs_on_the_other(scored, tmp_path, form, home, device):
    model = small().eval()
    data = torch.randn(9, 3, 56, 56), torch.arange(9) % 3
    expected = scored(model, data, device="cpu")[1]
    model.to(home)
    if form == "m.pt":
        torch.save(model, tmp_path / form)
    elif form == "frozen.pt":
        torch.jit._freeze.freeze(torch.jit._script.script(model)).save(tmp_path / form)
    else:
        torch.export.save(torch.export.export(model, (data[0][:4].to(home),)), tmp_path / form)
    assert scored(tmp_path / form, data, device=device, trust_model=True)[1] == approx(expected, abs=1e-5)
