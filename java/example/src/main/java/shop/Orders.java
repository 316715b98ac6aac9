package shop;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import org.apache.ibatis.annotations.Mapper;

/** The table of orders. */
@Mapper
public interface Orders extends BaseMapper<Order> {}
