"""One of two processes that take a step together: python -m support.one_update DATA OUT RANK.

The first worker's photos have a person and the second's have none. Rank 0 also takes it alone.
"""

import sys
from functools import partial
from pathlib import Path

import torch
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import parameters_to_vector

from support.training import samples_of, tiny_setup
from wellframed.training.optimisation import Trainer

data, out, rank = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
setup = tiny_setup(data, out / f"cache{rank}", "paper", tune="scorer")
halves = [
    [index for index, one in enumerate(setup.train) if (one.main_person is None) == nobody][:2]
    for nobody in (False, True)
]


def step(name, indices, *distribute):
    trainer = Trainer(setup.first_network(), setup.recipe, 10, torch.device("cpu"), *distribute)
    trainable = {
        key: value for key, value in trainer.network.named_parameters() if value.requires_grad
    }
    before = parameters_to_vector(value.flatten() for value in trainable.values())
    specs = [{"example": index, "width": 96, "height": 64, "seed": index} for index in indices]
    trainer.fit(samples_of(setup).batches([specs]))
    update = parameters_to_vector(value.flatten() for value in trainable.values()) - before
    gradients = {key: value.grad for key, value in trainable.items()}
    torch.save({"update": update.detach(), "gradients": gradients}, out / f"{name}.pt")


if rank == 0:
    step("alone", halves[0] + halves[1])
torch.distributed.init_process_group("gloo", f"file://{out}/meeting", world_size=2, rank=rank)
step(rank, halves[rank], partial(DistributedDataParallel, find_unused_parameters=True))
torch.distributed.destroy_process_group()
