"""The dashboard's views, in the order of their tabs."""

from gptraj_nb.dashboard.views.adapt import AdaptView
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.dashboard.views.data import DataView
from gptraj_nb.dashboard.views.draw import DrawView
from gptraj_nb.dashboard.views.edit import EditView
from gptraj_nb.dashboard.views.live import LiveView
from gptraj_nb.dashboard.views.local import LocalView
from gptraj_nb.dashboard.views.online import OnlineView
from gptraj_nb.dashboard.views.pooled import PooledView
from gptraj_nb.dashboard.views.routes import RoutesView

VIEWS: tuple[type[View], ...] = (
    RoutesView, LiveView, DrawView, AdaptView, EditView, PooledView, OnlineView, LocalView, DataView
)  # fmt: skip
