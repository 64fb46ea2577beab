"""What a box gets between its making and its first command: registries, and a template."""

from typing import TYPE_CHECKING, NamedTuple

from pcc_common.caller import Caller
from pcc_common.config import Config
from pcc_common.errors import PccError, UsageError
from pcc_common.state.store import Store
from pcc_sandbox import settings
from pcc_sandbox.state import boxes
from pcc_sandbox.state.boxes import Box

if TYPE_CHECKING:
    from pcc_sandbox.network.registries import Registries
    from pcc_sandbox.templates.apply import Plan


class Outfit(NamedTuple):
    """The registries and the template that a new box is to get.

    Their modules are imported only for a box that needs them.
    """

    plan: "Plan | None" = None
    registries: "Registries | None" = None

    @classmethod
    def asked(cls, caller: Caller, name: str | None, *, set_up: bool) -> "Outfit":
        if name is None:
            if not set_up:
                raise UsageError("--no-setup is about a template. Give --template, or drop it.")
            return cls()
        from pcc_sandbox.templates import apply, catalog, project

        template = catalog.named(caller.config, name)
        checkout = caller.checkout.path if caller.in_repository else None
        return cls(apply.Plan(template, project.read(checkout, template.lock_files), set_up))

    def adjusted(self, config: Config) -> Config:
        if not self.plan:
            return config
        from pcc_sandbox.templates import catalog

        return catalog.WithImage(config, self.plan.template)

    def for_network(self, config: Config, network: str) -> "Outfit":
        if not (self.plan or network == "allow_list") or not config.get(settings.REGISTRIES):
            return self
        from pcc_sandbox.network import registries

        return self._replace(registries=registries.find())

    @property
    def hosts(self) -> list[str]:
        return self.registries.hosts if self.registries else []

    def apply(self, db: Store, config: Config, box: Box) -> Box:
        """Provision BOX, which is still `starting`. If this fails, the box is taken down."""
        try:
            return self._furnish(db, config, self._point_clients(db, box))
        except BaseException:
            box.driver.remove(box.place)
            boxes.forget(db, box)
            raise

    def _point_clients(self, db: Store, box: Box) -> Box:
        if not self.registries:
            return box
        from pcc_sandbox.scripting import uploads

        contents, environment = self.registries.for_home(box.place.home)
        try:
            uploads.exchange(box, 'tar -xof - -C "$HOME"', [uploads.pack(contents)])
        except uploads.Failed as error:
            raise PccError(f"cannot tell the box of your registries: {error}") from None
        return boxes.change(db, box, environment=environment)

    def _furnish(self, db: Store, config: Config, box: Box) -> Box:
        if not self.plan:
            return box
        from pcc_sandbox.templates import apply

        environment = box.environment + apply.environment(box, self.plan.template)
        labels = {"template": self.plan.template.name} | box.labels
        box = boxes.change(db, box, environment=environment, labels=labels)
        images = [config.get(settings.DOCKER_IMAGE), config.get(settings.E2B_TEMPLATE)]
        apply.furnish(box, self.plan, (images, self.registries), config.get(settings.RETENTION))
        return box
