"""The shapes in which clients ask and are answered: Agent Kernel's, CAIPE's and AG-UI's."""
