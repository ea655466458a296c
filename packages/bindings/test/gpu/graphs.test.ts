import { beforeAll, expect, test, vi } from 'vitest';
import { thrownBy } from '../../../../test/support.js';
import { compileKernels } from './kernels.js';
import { describeOnBothAddons, download } from './majors.js';

const shape = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 2, blockDimY: 1, blockDimZ: 1 };

describeOnBothAddons('graphs', (cu) => {
  let func, out, stream;
  const filling = (address, value) => ({
    func,
    ...shape,
    kernelParams: [address, Int32Array.of(value)],
  });

  async function run(graph) {
    cu.cuGraphLaunch(cu.cuGraphInstantiate(graph, 0), stream);
    await cu.cuStreamSynchronize.async(stream);
    return download(cu, out, new Int32Array(2));
  }

  beforeAll(() => {
    func = cu.cuModuleGetFunction(cu.cuModuleLoadData(compileKernels('cubin').bytes), 'fill');
    [out, stream] = [cu.cuMemAlloc(8), cu.cuStreamCreate(1)];
  });

  test("a kernel node's arguments can be read, changed and written back", async () => {
    const graph = cu.cuGraphCreate(0);
    const node = cu.cuGraphAddKernelNode(graph, [], filling(out, 10));
    expect(await run(graph)).toEqual([10, 11]);
    const parameters = cu.cuGraphKernelNodeGetParams(node);
    expect(parameters.kernelParams[1]).toEqual(Uint8Array.of(10, 0, 0, 0));
    parameters.kernelParams[1][0] = 20;
    cu.cuGraphKernelNodeSetParams(node, parameters);
    expect(await run(graph)).toEqual([20, 21]);
  });

  test('nodes and edges are listed, none or many', () => {
    const graph = cu.cuGraphCreate(0);
    expect([cu.cuGraphGetNodes(graph), cu.cuGraphGetEdges(graph).from]).toEqual([[], []]);
    const roots = Array.from({ length: 700 }, () => cu.cuGraphAddEmptyNode(graph, []));
    const last = cu.cuGraphAddEmptyNode(graph, roots);
    expect(new Set(cu.cuGraphGetRootNodes(graph))).toEqual(new Set(roots));
    expect(new Set(cu.cuGraphNodeGetDependencies(last).dependencies)).toEqual(new Set(roots));

    const [first, second] = [0, 1].map(() => cu.cuGraphAddKernelNode(graph, [], filling(out, 0)));
    const programmatic = { from_port: 1, to_port: 0, type: 1 };
    cu.cuGraphAddDependencies(graph, [first], [second], [programmatic]);
    expect(cu.cuGraphNodeGetDependentNodes(first)).toEqual({
      dependentNodes: [second],
      edgeData: [programmatic],
    });
  });

  test('an allocation node gives its address, and a conditional node its body', async () => {
    const graph = cu.cuGraphCreate(0);
    const location = { type: 1, id: 0 };
    const allocation = cu.cuGraphAddMemAllocNode(graph, [], {
      poolProps: { allocType: 1, location },
      accessDescs: [{ location, flags: 3 }],
      bytesize: 8,
    });
    const { dptr } = allocation.nodeParams;
    expect(cu.cuGraphMemAllocNodeGetParams(allocation.phGraphNode)).toMatchObject({
      dptr,
      accessDescs: [{ location }],
    });
    const ctx = cu.cuCtxGetCurrent();
    const handle = cu.cuGraphConditionalHandleCreate(
      graph,
      ctx,
      1,
      cu.CU_GRAPH_COND_ASSIGN_DEFAULT,
    );
    const choice = cu.cuGraphAddNode(graph, [allocation.phGraphNode], null, {
      type: cu.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL,
      conditional: { handle, type: 0, size: 2, ctx },
    });
    for (const [i, body] of choice.nodeParams.conditional.phGraph_out.entries()) {
      cu.cuGraphAddNode(body, [], null, { type: 0, kernel: filling(dptr, 30 + 10 * i) });
    }
    const copy = {
      srcMemoryType: 2,
      srcDevice: dptr,
      dstMemoryType: 2,
      dstDevice: out,
      WidthInBytes: 8,
      Height: 1,
      Depth: 1,
    };
    cu.cuGraphAddMemFreeNode(
      graph,
      [cu.cuGraphAddMemcpyNode(graph, [choice.phGraphNode], copy, ctx)],
      dptr,
    );
    expect(await run(graph)).toEqual([30, 31]);
    expect(cu.cuDeviceGetGraphMemAttribute(0, 1)).toBeGreaterThan(0n);
  });

  test('a capture takes a checked launch, and a host function for every replay', async () => {
    const [host, destroyed] = [vi.fn(), vi.fn()];
    cu.cuStreamBeginCapture(stream, 0);
    cu.cuLaunchKernel(func, 1, 1, 1, 2, 1, 1, 0, stream, [out, Int32Array.of(50)], null);
    cu.cuLaunchHostFunc(stream, host);
    const { graph_out, dependencies_out, edgeData_out } = cu.cuStreamGetCaptureInfo(stream);
    expect([dependencies_out.length, edgeData_out.length]).toEqual([1, 1]);
    expect(cu.cuStreamEndCapture(stream)).toBe(graph_out);
    expect(cu.cuGraphHostNodeGetParams(dependencies_out[0]).fn).toBe(host);
    expect([await run(graph_out), await run(graph_out)]).toEqual([
      [50, 51],
      [50, 51],
    ]);
    expect(host).toHaveBeenCalledTimes(2);

    cu.cuUserObjectRelease(cu.cuUserObjectCreate(destroyed, 1, 1), 1);
    await expect.poll(() => destroyed.mock.calls).toEqual([[]]);
  });

  test('a device-updatable node gives its handle', () => {
    const node = cu.cuGraphAddKernelNode(cu.cuGraphCreate(0), [], filling(out, 0));
    const deviceUpdatableKernelNode = { deviceUpdatable: 1 };
    const { CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE: key } = cu.CUlaunchAttributeID;
    cu.cuGraphKernelNodeSetAttribute(node, key, { deviceUpdatableKernelNode });
    expect(deviceUpdatableKernelNode.devNode).toBeGreaterThan(0n);
  });

  test('a failed update says why', () => {
    const [one, two] = [1, 2].map((count) => {
      const graph = cu.cuGraphCreate(0);
      for (let i = 0; i < count; i++) cu.cuGraphAddKernelNode(graph, [], filling(out, i));
      return graph;
    });
    const { phGraphExec, instantiateParams } = cu.cuGraphInstantiateWithParams(one, {});
    expect(instantiateParams.result_out).toBe(0);
    expect(thrownBy(() => cu.cuGraphExecUpdate(phGraphExec, two)).outputs.resultInfo.result).toBe(
      cu.CUgraphExecUpdateResult.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
    );
  });
});
